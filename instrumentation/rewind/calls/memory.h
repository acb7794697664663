// The system calls that change the address space, other than brk.
#pragma once

#include "base/call.h"

long memory_mmap(const struct call *call);
long memory_munmap(const struct call *call);
long memory_mremap(const struct call *call);
long memory_mprotect(const struct call *call);
long memory_madvise(const struct call *call);
// For calls that take a range and change no mapping: msync and mincore.
long memory_inspect(const struct call *call);
