# The base layer is linked into both runtimes. The system call gate saves no vector registers, so
# code that it can reach must not use them.
BASE_OBJECTS := $(call objects,$(wildcard instrumentation/base/*.c))
$(BASE_OBJECTS): EXTRA_FLAGS := $(RUNTIME_FLAGS) -mgeneral-regs-only
