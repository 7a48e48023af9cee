// CFLAGS: -std=c++14
// Catches by type and in order, cleanups, rethrowing, exception specifications, and callee-saved registers.
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <initializer_list>
#include <stdexcept>

namespace {
struct Own { int code; };
struct Noisy {
  const char *name;
  ~Noisy() { std::printf("drop %s\n", name); }
};
}

__attribute__((noinline)) void raise(int kind) {
  Noisy noisy{"raise"};
  switch (kind) {
  case 0: throw 7;
  case 1: throw Own{8};
  case 2: throw std::runtime_error("nine");
  case 3: throw 1.5;
  }
}

template <int N> __attribute__((noinline)) void pass_through(int kind) {
  std::printf("uncovered call %d\n", N);
  raise(kind == 1 ? kind : 4);
  Noisy noisy{"pass"};
  raise(kind);
}

__attribute__((noinline)) void only_ints(int kind) throw(int, Own) { raise(kind); }

int main(int argc, char **) {
  long kept = argc * 1000;
  double also_kept = argc * 0.25;
  for (int kind = 0; kind < 5; kind++) {
    try {
      try {
        pass_through<1>(kind);
      } catch (const Own &own) {
        std::printf("own %d\n", own.code);
        throw;
      }
    } catch (int code) {
      std::printf("int %d\n", code);
    } catch (const std::exception &error) {
      std::printf("exception %s\n", error.what());
    } catch (...) {
      std::puts("something");
    }
    kept += kind, also_kept *= 2;
  }
  std::printf("%ld %g\n", kept, also_kept);

  std::set_unexpected([] { throw 99; });
  for (int kind : {0, 3}) {
    try {
      only_ints(kind);
    } catch (int code) {
      std::printf("allowed %d\n", code);
    }
  }
}
