// eventfd, and what it shares with the other files that have no type: epoll, timerfd and signalfd.
#pragma once

#include "files/file.h"

extern const struct file_kind event_kind;

// `label` is what /proc/self/fd shows. Of `flags`, only O_NONBLOCK counts.
struct file *event_new_file(const struct file_kind *kind, const char *label, int flags);
