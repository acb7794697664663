// signalfd, which reads from the host's queues of signals.
#pragma once

#include "files/file.h"

extern const struct file_kind signal_queue_kind;

void signal_queue_set_mask(struct inode *inode, uint64_t mask);
