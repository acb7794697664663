// Where the target stood at its snapshot or at a bail.
//
// A worker only copies: registers, the top of the stack, and the names of the files that those
// point into. Unwinding follows the target's pointers and reads its files, so the supervisor does
// that. As with all observations, the reader bounds every count and string.
#pragma once

#include <stdint.h>

enum {
  SCENE_REGISTERS = 17,
  SCENE_RSP = 7,
  SCENE_RIP = 16,
  SCENE_STACK_WORDS = 4096,
  SCENE_MODULES = 12,
  SCENE_TEXT_BYTES = 512,
};

// What the call's most telling argument points to.
enum scene_subject { SUBJECT_NONE, SUBJECT_PATH, SUBJECT_ADDRESS, SUBJECT_CLONE_ARGUMENTS };

struct scene_module {
  uint64_t start;  // Of its first mapping.
  char path[SCENE_TEXT_BYTES];
};

struct scene {
  _Atomic uint32_t serial;  // 0 until the rest is whole. No two scenes have the same.
  int32_t syscall;          // Or -1.
  uint64_t arguments[6];
  uint32_t subject_kind, subject_bytes;
  char subject[SCENE_TEXT_BYTES];
  uint64_t registers[SCENE_REGISTERS];  // By their DWARF numbers.
  uint32_t module_count, stack_words;
  struct scene_module modules[SCENE_MODULES];
  uint64_t stack[SCENE_STACK_WORDS];  // From rsp upwards.
};
