// timerfd, on the run's clock.
#pragma once

#include <time.h>

#include "files/file.h"

extern const struct file_kind timer_kind;

void timer_initialize(struct inode *inode, clockid_t clock);
struct itimerspec timer_setting(struct inode *inode);
void timer_set(struct inode *inode, const struct itimerspec *setting, bool is_absolute);
