namespace shapes {
enum class Colour : signed char { Red = -1, Green = 7 };

struct Named {
    int id = 3;
    virtual int area() const { return 0; }
};

template <class T, int Scale> class Square : public virtual Named {
  public:
    static constexpr int corners = 4;
    static int made;
    explicit Square(T side) : side(side) { made += corners - 3; }
    __attribute__((noinline)) int area() const override;

  private:
    T side;
    Colour colour = Colour::Red;
};

template <class T, int Scale> int Square<T, Scale>::made;
} // namespace shapes

volatile int sink;
__attribute__((noinline)) void stop() { sink = 0; }

template <class T, int Scale> int shapes::Square<T, Scale>::area() const {
    stop();
    return side * side * Scale;
}

using shapes::Square;
int shapes::Named::*member = &shapes::Named::id;

__attribute__((noinline)) int measure(const shapes::Named &shape) { return shape.area() + shape.*member; }

int main() {
    Square<short, 2> square(5);
    return measure(square) != 53;
}
