// The standard library, and exceptions through `library.other.cpp`, which GCC compiles.
#include <algorithm>
#include <functional>
#include <iomanip>
#include <iostream>
#include <map>
#include <memory>
#include <mutex>
#include <sstream>
#include <thread>
#include <vector>

#include "library.h"

struct Base {
  virtual ~Base() { std::cout << "~Base " << tag << '\n'; }
  virtual int kind() const { return 0; }
  int tag = 7;
};
struct Left : virtual Base {
  int kind() const override { return 1; }
};
struct Right : virtual Base {
  virtual Right *self() { return this; }
};
struct Both : Left, Right {
  Both *self() override { return this; }
  int kind() const override { return 3; }
};

thread_local std::string trail = "t";

int main() {
  std::map<std::string, long double> weights{{"pear", 1.5}, {"apple", 1e30L}, {"fig", -0.25}};
  for (auto &[name, weight] : weights) std::cout << std::setw(6) << name << ' ' << weight * 3 << '\n';

  std::unique_ptr<Right> right = std::make_unique<Both>();
  auto member = &Base::kind;
  std::cout << (right->self()->*member)() << ' ' << dynamic_cast<Left *>(right.get())->kind() << '\n';

  std::mutex lock;
  std::vector<std::string> trails;
  std::vector<std::thread> threads;
  for (char name : {'a', 'b', 'c'})
    threads.emplace_back([&, name] {
      std::lock_guard guard(lock);
      trails.push_back(trail += name);
    });
  for (auto &thread : threads) thread.join();
  std::sort(trails.begin(), trails.end(), std::greater<>());
  for (auto &each : trails) std::cout << each << trail << ' ';

  double kept = 0.5;
  for (int round = 0; round < 4; round++) {
    try {
      Noisy outer{round};
      kept *= 3;
      through(round, [](int round) {
        Noisy inner{10 + round};
        if (round == 1) throw Fault<long>(shared_count() += 5);
        if (round == 2) std::vector<int>().at(3);
      });
    } catch (const Fault<int> &fault) {
      std::cout << "int " << fault.value << ' ' << kept << '\n';
    } catch (const std::exception &) {
      try {
        std::rethrow_exception(std::current_exception());
      } catch (const std::out_of_range &) {
        std::cout << "range " << kept << '\n';
      }
    }
  }
  std::istringstream numbers("0x1f 2.5e3");
  int whole;
  numbers >> std::hex >> whole >> kept;
  std::cout << whole << ' ' << kept << ' ' << shared_count() << std::endl;
}
