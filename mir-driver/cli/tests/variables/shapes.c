// Variables in the shapes that optimisation moves about. Each line changes a variable at most once, and each variable
// has a value from the line that declares it.

#define OPAQUE __attribute__((noinline))

struct Point { int x, y; };
struct Span { long start, end; };
struct Mixed { double weight; short count; signed char sign; };

int data[12] = {3, -1, 4, 1, -5, 9, 2, -6, 5, 3, -5, 8};
float floats[8] = {0.5f, 1.25f, -2, 3.5f, 4, -0.75f, 6, 7.5f};
int results[12];
volatile long sink;

OPAQUE long opaque(long value) {
    sink = value;
    return value * 3 + 1;
}

OPAQUE void fill(int *target, int value) {
    *target = value;
}

static inline int scaled(int value, int factor) {
    int product = value * factor;
    int rounded = product + 7;
    return rounded >> 1;
}

OPAQUE int counted(int count) {
    int sum = 0;
    for (int i = 0; i < count; i++) {
        int item = data[i];
        int twice = scaled(item, i + 2);
        results[i] = twice;
        sum += twice;
    }
    return sum;
}

OPAQUE long walked(const int *start, const int *end) {
    long previous = 1;
    long current = 2;
    for (const int *at = start; at != end; at++) {
        long next = previous + current * *at;
        previous = current;
        current = next;
    }
    return current - previous;
}

OPAQUE void filled(long count, int value) {
    for (long i = 0; i < count; i++) {
        results[i] = value;
        value = value * 5 + 1;
    }
}

OPAQUE long crowded(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j) {
    long total = 0;
    for (int round = 0; round < (int)a; round++) {
        long k = opaque(a + round);
        long l = opaque(b ^ k);
        long m = opaque(c - l);
        long n = opaque(d + m);
        total += k + l + m + n;
        total ^= e * f;
        e += g;
        f -= h;
        g ^= i;
        h += j + total;
    }
    return total + e + f + g + h;
}

OPAQUE int branched(int key, int other) {
    int result = 10;
    int flag = 0;
    if (key > 2) {
        result = other + 1;
        flag = 1;
        opaque(result);
    } else if (key < 0) {
        result = other - 1;
        opaque(result);
    }
    if (flag) {
        result *= 3;
        sink = result;
    }
    switch (key) {
    case 1: {
        int tag = 11;
        sink = other;
        opaque(5);
        result += tag;
        break;
    }
    case 3: {
        int tag = 33;
        sink = other;
        opaque(5);
        result -= tag;
        break;
    }
    }
    return result;
}

OPAQUE int narrow(signed char small, unsigned short medium, _Bool truth) {
    unsigned char wrapped = small + 200;
    int widened = small;
    unsigned shifted = (unsigned)widened >> 3;
    long far = widened * 4L - 1;
    _Bool same = medium == 9;
    int rest = widened % 5;
    opaque(medium);
    return small + medium + truth;
}

OPAQUE long wide(long left, long right) {
    __int128 product = (__int128)left * right;
    __int128 constant = (__int128)5 << 70;
    opaque(left);
    product += constant;
    opaque(right);
    return (long)(product >> 64) ^ (long)product;
}

OPAQUE long pieces(struct Span span, struct Point point) {
    struct Mixed mixed = {1.5, 2, -1};
    struct Span moved = span;
    moved.start += point.x;
    opaque(moved.start);
    mixed.count += point.y;
    mixed.weight *= point.x;
    moved.end = opaque(mixed.count);
    return moved.end - moved.start + (long)mixed.weight + mixed.sign;
}

OPAQUE float blended(int count, float gain, double bias) {
    float total = 0.25f;
    for (int i = 0; i < count; i++) {
        float sample = floats[i] * gain;
        total += sample;
    }
    opaque(count);
    double shifted = total + bias;
    opaque(1);
    return shifted * gain;
}

OPAQUE int escaped(int seed) {
    int first = seed;
    _Alignas(64) int aligned = seed + 1;
    struct Point point = {seed, 2};
    fill(&first, seed * 2);
    fill(&aligned, first + 5);
    fill(&point.y, aligned);
    point.x = 40;
    point.x = 41;
    first = point.y;
    return first + aligned + point.x;
}

static inline void bump(int *counter, int amount) {
    *counter += amount;
}

OPAQUE int unrolled(int seed) {
    int counter = seed;
    for (int step = 0; step < 3; step++) {
        int amount = step * step + 1;
        bump(&counter, amount);
        opaque(counter);
    }
    int outer = 0;
    while (outer < seed) {
        int inner = outer;
        while (inner > 0) {
            counter += data[inner];
            inner -= 2;
        }
        outer++;
    }
    return counter;
}

OPAQUE int interpreted(const signed char *code) {
    static void *const handlers[] = {&&stop, &&add, &&call};
    int accumulator = 1;
    int steps = 0;
    goto *handlers[*code++];
add:
    accumulator += *code++;
    steps++;
    goto *handlers[*code++];
call:
    accumulator = opaque(accumulator);
    steps += 2;
    goto *handlers[*code++];
stop:
    return accumulator + steps;
}

signed char program[] = {1, 5, 2, 1, -3, 2, 0};
volatile int three = 3;

int main(void) {
    int n = three;
    sink = counted(n + 2);
    sink = walked(data, data + n + 1);
    filled(n * 3, 2);
    sink = crowded(n - 1, n, 4, n + 2, 6, n + 4, 8, n + 6, 10, n + 8);
    for (int key = -1; key <= n; key++) {
        sink = branched(key, n + key);
    }
    sink = narrow(-n * 9, n * 3, n > 1);
    sink = wide(-(1L << 40) * n, (1L << 50) + n);
    sink = pieces((struct Span){n, n + 20}, (struct Point){n + 1, -n});
    sink = blended(n + 4, n * 0.5f, n + 0.125);
    sink = escaped(n);
    sink = unrolled(n + 1);
    sink = interpreted(program);
    return 0;
}
