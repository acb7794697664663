// epoll instances. Like the kernel's, each keeps a list of the watches that were woken, in that
// order, and asks their files again when it reports.
#pragma once

#include <sys/epoll.h>

#include "files/file.h"

#define EPOLL_WAKE_ALL (~0U)

extern const struct file_kind epoll_kind;

void epoll_initialize(struct inode *inode);

// `target` is what descriptor `fd` holds.
long epoll_control(struct file *instance, int operation, int fd, struct file *target,
                   struct epoll_event event);

// Writes up to `capacity` events to the target's array, and returns their number.
long epoll_collect(struct file *instance, long events, int capacity);

// Something happened to the inode that may have brought `events` about. With EPOLLIN it concerns
// readers, otherwise writers; EPOLL_WAKE_ALL concerns both.
void epoll_wake(struct inode *inode, unsigned events);

// The file is being closed for the last time.
void epoll_forget_file(struct file *file);
