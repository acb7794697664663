// Lists of buffers, as readv and sendmsg take them.
#pragma once

#include <sys/uio.h>

#include "rezzan/intercept/landing.h"

// Leads the first buffer that is smaller than it claims to a landing. Data reaches the later ones
// only by overflowing that.
struct scatter {
  const struct iovec *list;  // The list to give to the kernel.
  size_t count;
  size_t offset;  // Of the landing, in the whole transfer.
  struct landing landing;
};

struct scatter scatter_open(const struct iovec *list, size_t count);

// Returns `received`.
ssize_t scatter_close(const struct scatter *scatter, ssize_t received);

// Judges what a call has sent from a list, and returns `sent`.
ssize_t check_gathered(int fd, const struct iovec *list, size_t count, ssize_t sent);
