// Judging memory that a call is offered but may never touch, or that only the kernel touches.
// These checks never fault, and let a null pointer pass: that is for the call to object to.
#pragma once

#include <limits.h>

#include "rezzan/intercept/intercept.h"

void check_offered(const void *address, size_t bytes, enum access_type type);

// A string of which at most `limit` bytes are read.
void check_offered_string(const char *text, size_t limit);

// A list such as argv.
void check_offered_strings(char *const *list);

// Judges what a call that was offered `size` bytes has sent, and returns `sent`.
ssize_t check_sent(int fd, const void *from, size_t size, ssize_t sent);
