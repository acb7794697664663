// Annotated vectors grow, shrink and move without a report, and verification sees each state.
// flags: -D_GLIBCXX_SANITIZE_VECTOR
#include <sanitizer/common_interface_defs.h>
#include <string>
#include <vector>

template <class T>
static bool is_annotated(const std::vector<T> &values) {
  const T *begin = values.data(), *middle = begin + values.size(), *end = begin + values.capacity();
  return __sanitizer_verify_contiguous_container(begin, middle, end) &&
         (middle == end || !__sanitizer_verify_contiguous_container(begin, middle + 1, end));
}

template <class T>
static bool works(T value) {
  std::vector<T> values;
  values.reserve(13);
  for (int i = 0; i < 300; i++) {
    values.insert(values.begin() + values.size() / 2, i % 7, value);
    if (i % 3 == 2) values.resize(values.size() / 2, value);
    if (i % 50 == 49) values.shrink_to_fit();
    if (!is_annotated(values) || values != std::vector<T>(values.size(), value)) return false;
  }
  return true;
}

int main() {
  return !(works('\xf9') && works<short>(-1) && works(0.5) && works(std::string(40, 'x')));
}
