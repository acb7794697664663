// Decodes an image with stb_image and sums its pixels.

// Without a limit, a campaign spends its time clearing huge empty images.
#define STBI_MAX_DIMENSIONS 256
#ifndef __clang_analyzer__
#define STB_IMAGE_IMPLEMENTATION
#endif
#include <stb/stb_image.h>

#include "process.h"

long process(const unsigned char *data, size_t size) {
  int width, height, channels;
  unsigned char *pixels = stbi_load_from_memory(data, (int)size, &width, &height, &channels, 0);
  if (!pixels) return -1;
  long sum = 0;
  for (int i = 0; i < width * height * channels; i++) sum += pixels[i];
  stbi_image_free(pixels);
  return sum;
}
