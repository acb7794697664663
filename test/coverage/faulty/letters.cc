// A template of which only one copy runs, and a function that never does.

template <typename T>
T twice(T value) {
  return value + value;
}

double unused(double value) { return twice(value); }

extern "C" int in_library(int letter) { return twice(letter) == 0; }
