// Virtual calls, templates, thread-locals and exceptions, without any header.
struct Base {
    virtual ~Base() {}
    virtual long double size() const = 0;
};

template <typename T> struct Box : virtual Base {
    T value;
    explicit Box(T value) : value(value) {}
    long double size() const override {
        if (value < 0) throw value;
        return value * 1.5L;
    }
};

void observe(const Base &);
thread_local Box<int> current(3);

long double measure(__int128 wide, const float *weights, int count) {
    static Box<double> once(count);
    try {
        Box<__int128> box(wide);
        observe(box);
        int positive = 0;
        for (int i = 0; i < count; i++) positive += weights[i] > 0;
        return box.size() + current.size() + once.size() + positive;
    } catch (int code) {
        return code;
    } catch (...) {
        throw;
    }
}
