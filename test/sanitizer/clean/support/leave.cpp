// Jumps, throws and catches in code without checks.
#include <setjmp.h>

static jmp_buf landing;

extern "C" {
void plain_throw() { throw 1; }
void plain_jump() { longjmp(landing, 1); }

// Runs `after` from a destructor during unwinding, and once more when the frames are gone.
void plain_catch(void (*body)(), void (*after)()) {
  struct Cleanup {
    void (*run)();
    ~Cleanup() { run(); }
  };
  try {
    Cleanup cleanup{after};
    body();
  } catch (int) {
    after();
  }
}

void plain_land(void (*body)()) {
  if (!setjmp(landing)) body();
}
}
