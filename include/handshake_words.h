// The words with which AFL++'s fork servers greet the engine.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Until 4.10c the hello holds the options and the map's size, and the reply grants options.
#define OLD_HAS_OPTIONS 0x80000001U
enum { OLD_HAS_SIZE = 0x40000000, OLD_SHARED_INPUT = 0x01000000, OLD_DICTIONARY = 0x10000000 };

// 0 if the hello does not tell.
static inline uint32_t old_map_bytes(uint32_t hello) {
  bool has_size = (hello & OLD_HAS_OPTIONS) == OLD_HAS_OPTIONS && hello & OLD_HAS_SIZE;
  return has_size ? ((hello & 0x00fffffe) >> 1) + 1 : 0;
}

// From 4.20c the reply is the hello's complement. The options follow, then what they announce in
// the order of their bits, and the hello once more.
enum { NEW_HAS_SIZE = 1, NEW_SHARED_INPUT = 2, NEW_TAKES_TURNS = 4, NEW_DICTIONARY = 0x800 };

// From 5.02c: where a persistent target finds the word by which it takes turns. 0 is nowhere.
#define TURN_OFFSET_ENV "AFL_CHILD_SYNC_SHM"

static inline bool is_new_hello(uint32_t hello) { return hello >> 8 == 0x41464c; }
