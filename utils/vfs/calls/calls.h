// The system calls that the VFS answers: the FILES rows of base/calls.inc. Each handler is named
// after its call.
#pragma once

#include "core/outcome.h"

#define ALWAYS(...)
#define IN_RUN(...)
#define KERNEL_FILES(...)
#define BAILS(...)

#define FILES(name, traits) call_handler sys_##name;
#include "base/calls.inc"
#undef FILES
