// Files in /proc that the VFS writes itself, since the kernel's would not show the run.
#pragma once

#include "files/file.h"

// NULL for a file that the kernel can serve.
const struct file_kind *made_up_kind(const struct inode *inode);
