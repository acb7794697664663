// The count that new[] keeps in front of an array of objects with destructors: its cookie.
//
// A token takes its place, so that an index of -1 is reported, and delete[] asks for the count.
// Code that the pass has not seen would read the token instead. So cookies are guarded only while
// no such code refers to an operator delete[].
#pragma once

#include <stdint.h>

// With the flags of all units of a module that has been loaded.
void cookie_note_module(uint32_t flags);

// Before the program loads a library.
void cookie_before_loading(void);
