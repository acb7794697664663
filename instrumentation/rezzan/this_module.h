// Describes the executable or library that the including file is linked into.
#pragma once

#include "rezzan/entry.h"

#define SECTION_BOUND(name) __asm__(name) __attribute__((weak, visibility("hidden")))

extern const struct rezzan_global globals_start[] SECTION_BOUND("__start_" REZZAN_GLOBALS_SECTION);
extern const struct rezzan_global globals_stop[] SECTION_BOUND("__stop_" REZZAN_GLOBALS_SECTION);
extern const struct rezzan_unit units_start[] SECTION_BOUND("__start_" REZZAN_UNITS_SECTION);
extern const struct rezzan_unit units_stop[] SECTION_BOUND("__stop_" REZZAN_UNITS_SECTION);

__attribute__((weak)) const char link_guard __asm__(REZZAN_LINK_GUARD) = 0;

static struct rezzan_module this_module = {globals_start, globals_stop, units_start, units_stop, 0};

// Code from AFL++ 4.04c can index its map with words from just past its __sancov_guards section,
// where a stock build has zeros. Linkers put this section next, so that no token lands there.
__attribute__((used, retain, section("rezzan_gap"))) static char after_guards[256];
