# afl-fuzz with its supervisor, and the library that it preloads into the engine.
FUZZ_HOOK_OBJECT := $(call objects,src/fuzz/engine_hook.c)
FUZZ_OBJECTS := $(filter-out $(FUZZ_HOOK_OBJECT),$(call objects,$(wildcard src/fuzz/*.c)))
FUZZ_GENERATED := $(OBJ)/src/fuzz
OUTPUTS += $(BIN)/afl-fuzz $(LIB)/libengine-hook.so

$(FUZZ_OBJECTS): EXTRA_FLAGS := -Isrc -I$(FUZZ_GENERATED)
$(FUZZ_HOOK_OBJECT): EXTRA_FLAGS := -Isrc -fPIC
$(call objects,src/fuzz/profile.c): $(FUZZ_GENERATED)/syscall_names.inc

$(FUZZ_GENERATED)/syscall_names.inc:
	@mkdir -p $(@D)
	$(CC) -E -dM -include sys/syscall.h -x c /dev/null -o $@.macros
	sed -n 's/^#define __NR_\([a-z0-9_]*\) \([0-9][0-9]*\)$$/[\2] = "\1",/p' $@.macros > $@

$(BIN)/afl-fuzz: $(FUZZ_OBJECTS) $(COMMON_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $^ -lelf -o $@

$(LIB)/libengine-hook.so: $(FUZZ_HOOK_OBJECT)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -shared $^ -o $@
