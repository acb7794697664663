// Parses a document with nlohmann-json and serializes it again.

#include <nlohmann/json.hpp>

#include "process.h"

long process(const unsigned char *data, size_t size) {
  auto document = nlohmann::json::parse(data, data + size, nullptr, /*allow_exceptions=*/false);
  return document.is_discarded() ? -1 : static_cast<long>(document.dump().size());
}
