// Parses a document with nlohmann-json and serializes it again.

// AFL++ 4.04c gives no coverage to a function with "__cxx" in its mangled name. With the newer ABI
// of std::string, that is most of this parser.
#define _GLIBCXX_USE_CXX11_ABI 0

#include <nlohmann/json.hpp>

#include "process.h"

long process(const unsigned char *data, size_t size) {
  auto document = nlohmann::json::parse(data, data + size, nullptr, /*allow_exceptions=*/false);
  return document.is_discarded() ? -1 : static_cast<long>(document.dump().size());
}
