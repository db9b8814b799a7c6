// Stops with classes, templates and the library's containers in view.
#include <string>
#include <vector>

namespace shapes {
inline namespace v1 {
enum class Kind : unsigned char { Round = 200, Flat };
}
struct Counted { int count = 3; };
struct Shape : virtual Counted {
  static constexpr double ratio = 0.25;
  static constexpr signed char offset = -2;
  static int made;
  virtual ~Shape() {}
  virtual int sides() const { return 0; }
protected:
  Kind kind = Kind::Flat;
};
int Shape::made = 7;
template <int N, class... Tags> struct Polygon : Shape {
  int lengths[N] = {4, 5, 6};
  __attribute__((noinline)) int sides() const override { return N + lengths[count - 3]; }
};
}
namespace short_name = shapes;
using namespace shapes;

__attribute__((noinline)) void stop(const void *seen) { __asm__ volatile("" : : "r"(seen) : "memory"); }

int main() {
  std::vector<int> numbers = {1, 2, 3};
  std::string text = "a string that is too long to lie in place";
  Polygon<3, int, char> triangle;
  Shape &shape = triangle;
  int Counted::*member = &Counted::count;
  const void *all[] = {&numbers, &text, &triangle, &member};
  stop(all);
  return shape.sides() + shape.*member != 10;
}
