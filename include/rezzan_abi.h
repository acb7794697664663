// What instrumented code and the ReZZan runtime agree on. Both C and C++ include this file, and
// assembly takes its macros. docs/sanitizer-internals.md explains the scheme.
//
// A token is an aligned word that no correct program touches:
//
//   63      56 55  52 51                        3 2        0
//   |  mark   | kind |   own address + salt      | boundary |
//
// A nonzero boundary says that only so many bytes of the previous word belong to an object. The
// rest of that word is padding, filled with the mark. So every word that holds a forbidden byte has
// the mark on top, and such words come in runs of at least REZZAN_MIN_REDZONE bytes.
#pragma once

// Not in UTF-8, and not the top byte of a pointer, a small integer or an everyday double.
#define REZZAN_MARK 0xf9
#define REZZAN_SALT 0x0005a3c96e1b47d8
#define REZZAN_KIND_SHIFT 52
#define REZZAN_KIND_MASK 15
#define REZZAN_FIRST_HEADER_KIND 8
#define REZZAN_BOUNDARY_MASK 7
#define REZZAN_WORD 8
#define REZZAN_MIN_REDZONE 16

// Sections that the linker gathers from all objects of a program or library.
#define REZZAN_GLOBALS_SECTION "rezzan_globals"  // struct rezzan_global
#define REZZAN_UNITS_SECTION "rezzan_units"      // struct rezzan_unit
#define REZZAN_NAMES_SECTION "rezzan_names"      // What only reports read.

// With this in its environment, a program only reads its settings, and exits with 1 if they are
// bad.
#define REZZAN_DRY_RUN_VARIABLE "REZZAN_DRY_RUN"

// Of symbols that are defined, hidden, by the object that our compilers add to every link.
#define REZZAN_LINK_PREFIX "__rezzan_link_"
// The name is the linker's error message for those who link without that object.
#define REZZAN_LINK_GUARD REZZAN_LINK_PREFIX "with_AFL_USE_REZZAN_or_rezzan_cc_of_this_release"

// Defined by the compiler wrapper if leaks are to be looked for by default.
#define REZZAN_LINK_LEAKS REZZAN_LINK_PREFIX "leaks"

// The first byte of the instruction that touches an address before a store is checked. It makes a
// bad store fault at its own address, and tells the fault's report that a write was meant.
#define REZZAN_TOUCH_PREFIX 0x3e

#ifndef __ASSEMBLER__

#include <stdint.h>

enum rezzan_kind {
  REZZAN_STACK_LEFT,
  REZZAN_STACK_RIGHT,
  REZZAN_STACK_SCOPE,  // In place of a variable whose scope has ended.
  REZZAN_ALLOCA_LEFT,
  REZZAN_ALLOCA_RIGHT,
  REZZAN_GLOBAL,
  REZZAN_HEAP,    // A redzone, or in place of a freed block.
  REZZAN_POISON,  // In place of a word that the program has poisoned.
  // From here on, the whole previous word is forbidden too: it holds the mark and allocator data.
  REZZAN_HEADER = REZZAN_FIRST_HEADER_KIND,
  REZZAN_HEADER_LIVE,   // The last word before a block.
  REZZAN_HEADER_FREED,  // The same, once the block is freed.
};

static inline uint64_t rezzan_token(uint64_t address, enum rezzan_kind kind) {
  return address + REZZAN_SALT + ((uint64_t)kind << REZZAN_KIND_SHIFT) +
         ((uint64_t)REZZAN_MARK << 56);
}

// The fourth argument by which the rewind runtime knows ReZZan's own calls on `address`. It stays
// in its register, and must not fit the program's next call.
#define REZZAN_OWN_CALL(address) (0x5a6e615a5a6552L ^ (long)(address))

// Fills memory that the program has yet to initialize. It is no terminator and no valid pointer.
#define REZZAN_JUNK 0xbebebebebebebebeULL

// `word` as the last of an object that owns `boundary` bytes of it; 0 stands for all.
static inline uint64_t rezzan_padded(uint64_t word, unsigned boundary) {
  uint64_t padding = boundary ? UINT64_MAX << (8 * boundary) : 0;
  return (word & ~padding) | (REZZAN_MARK * 0x0101010101010101ULL & padding);
}

// The distance from this field to its target, which needs no relocation at load time.
typedef int32_t rezzan_offset;

// Of the mangled names of operator delete[].
#define REZZAN_ARRAY_DELETE_PREFIX "_Zda"

// How an object file was compiled. The compiler wrapper gives the pass their sum in this variable.
#define REZZAN_FLAGS_VARIABLE "REZZAN_PASS_FLAGS"
enum rezzan_flag {
  // Precision belongs to objects, not to checks: a word-precise object owns all of its last word.
  REZZAN_BYTE_PRECISE = 1 << 0,
  REZZAN_AT_LINK = 1 << 1,   // The compiler only marks, and the linker loads the pass again.
  REZZAN_RECOVERS = 1 << 2,  // -fsanitize-recover=address
  REZZAN_UNCHECKED = 1 << 3,
  REZZAN_NO_STACK = 1 << 4,
  REZZAN_NO_GLOBALS = 1 << 5,
  REZZAN_NO_SCOPES = 1 << 6,
  // Whether frames leave the stack, to show use after return. With neither, an option decides.
  REZZAN_NEVER_MOVES_FRAMES = 1 << 7,
  REZZAN_ALWAYS_MOVES_FRAMES = 1 << 8,
  REZZAN_GUARDS_COOKIES = 1 << 9,  // Found by the pass: some new[] has a cookie.
  // Found by the pass or at the link: some delete[] reads its cookie without asking the runtime.
  REZZAN_PLAIN_COOKIES = 1 << 10,
};

// Each instrumented object file has one.
struct rezzan_unit {
  rezzan_offset link_guard;
  uint32_t flags;
};

// A global between its redzones: `left` bytes, the object, padding to a word, `right` bytes.
struct rezzan_global {
  uint64_t bytes;
  int64_t storage;     // Like a rezzan_offset, to the left redzone.
  rezzan_offset name;  // Two strings in a row: the name, and where it is defined.
  uint32_t left;
  uint32_t right;
  uint32_t is_byte_precise;
};

// The guarded variables of a function share a frame. Its first word points to this record. Tokens
// of REZZAN_STACK_LEFT follow, and those of REZZAN_STACK_RIGHT come after each variable.
#define REZZAN_FRAME_MAGIC 0x656d6172667a7a72ULL
struct rezzan_frame {
  uint64_t magic, bytes, count;
  struct {
    uint64_t offset, bytes;
  } variables[];  // Ascending. Then a string for each, which describes it.
};

// A frame beyond these stays on the stack.
enum { REZZAN_MAX_MOVED_BYTES = 128 << 10, REZZAN_MAX_MOVED_ALIGNMENT = 4096 };

// Around the result of alloca().
enum { REZZAN_LEFT_REDZONE = 32, REZZAN_ALLOCA_RIGHT_REDZONE = 64 };

// Entry points. Instrumented code refers to them weakly, so that libraries link under -z defs.
//
// After a check has seen the mark. They take the address in r10, and change only r11 and the flags:
//   __rezzan_load{1,2,4,8,16}, __rezzan_store{1,2,4,8,16}
//   __rezzan_load_n, __rezzan_store_n: also take a size, in rdi
// Checks call them through their own module's __rezzan_link_load1 and so on.
//
// The rest are C functions, declared in instrumentation/rezzan/entry.h.

#endif
