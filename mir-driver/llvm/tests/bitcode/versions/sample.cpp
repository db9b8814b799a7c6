// What the versions of LLVM write in different ways: constant expressions, attributes, flags and debug records.
struct Shape {
    virtual int sides() const = 0;
    int marks : 3;
};
struct Square : Shape {
    int sides() const override { return 4; }
};
enum Side { LEFT = -1, RIGHT };

extern int table[8] __attribute__((weak)), other;
int peek(const int *) __attribute__((pure));
void *reserve(unsigned long) __attribute__((malloc, alloc_size(1)));
void show(const Shape &);
int *middle = &table[3];

int count(const short *items, unsigned length, Side side) {
    int sum = (table != 0) + ((long)&other >> 3) + (int)((long)&other * 3);
    for (unsigned i = 0; i < length; i++) sum += items[i] * peek(table + 2);
    try {
        show(Square());
    } catch (int) {
        reserve(length | 1);
    }
    return side == LEFT ? sum : -sum;
}
