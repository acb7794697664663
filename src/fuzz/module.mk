# afl-fuzz with its supervisor.
FUZZ_OBJECTS := $(call objects,$(wildcard src/fuzz/*.c))
FUZZ_GENERATED := $(OBJ)/src/fuzz
OUTPUTS += $(BIN)/afl-fuzz

$(FUZZ_OBJECTS): EXTRA_FLAGS := -Isrc -I$(FUZZ_GENERATED)
$(call objects,src/fuzz/call_text.c): $(FUZZ_GENERATED)/syscall_names.inc

$(FUZZ_GENERATED)/syscall_names.inc:
	@mkdir -p $(@D)
	$(CC) -E -dM -include sys/syscall.h -x c /dev/null -o $@.macros
	sed -n 's/^#define __NR_\([a-z0-9_]*\) \([0-9][0-9]*\)$$/[\2] = "\1",/p' $@.macros > $@

$(BIN)/afl-fuzz: $(FUZZ_OBJECTS) $(COMMON_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $^ -ldw -lelf -lstdc++ -o $@
