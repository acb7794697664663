// What find-sites tells the rewind runtime: how to reach the gate from `syscall` instructions
// without a trap.
//
// A patch replaces one instruction of five bytes or more with a jump to a stub. The stub repeats
// the instructions from there to a `syscall`, and enters the gate in its place. No instruction
// boundary is overwritten and the `syscall` stays, so a path that joins midway merely traps.
//
// Addresses are those of the ELF file. A module's stubs fill the slots of an area that lies
// SITE_AREA_DISTANCE below its address 0. Slot 0 holds the address of the gate.
#pragma once

#include <stdint.h>

#define SITE_AREA_DISTANCE (1L << 30)

enum { SITE_JUMP_BYTES = 5, SITE_SLOT_BYTES = 64, SITE_SLOTS = 1024 };

struct site {
  uint32_t module;  // Index among the paths given to find-sites. Sites come sorted by it.
  uint32_t slot;
  // The code that was decoded. It must be what the process has mapped.
  uint64_t function, function_bytes, function_hash;
  uint64_t address;
  uint8_t jump[SITE_JUMP_BYTES];
  uint8_t stub[SITE_SLOT_BYTES];
};

static inline int64_t site_slot_address(uint32_t slot) {
  return (int64_t)slot * SITE_SLOT_BYTES - SITE_AREA_DISTANCE;
}
