// The system calls that change the address space, other than brk.
#pragma once

#include "base/call.h"

// Does to the mappings what a fork would. Returns 0, or after the snapshot perhaps a bail.
long memory_pass_fork(void);
void memory_rewind_hints(void);

long memory_mmap(const struct call *call);
long memory_munmap(const struct call *call);
long memory_mremap(const struct call *call);
long memory_mprotect(const struct call *call);
long memory_madvise(const struct call *call);
// For calls that take a range and change no mapping.
long memory_inspect(const struct call *call);
long memory_mincore(const struct call *call);
// For rare calls whose result depends on what is mapped.
long memory_pass_on_any_address(const struct call *call);
