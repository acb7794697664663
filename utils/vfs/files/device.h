// /dev/null, zero, full, random and urandom.
#pragma once

#include "files/file.h"

extern const struct file_kind null_kind, zero_kind;

// NULL for anything but these devices.
const struct file_kind *device_kind(const struct stat *st);

bool device_is_random(const struct file *file);

// For any other device: fails as opening it would, or bails.
noreturn void device_refuse(const struct inode *inode);
