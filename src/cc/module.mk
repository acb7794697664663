# afl-cc and its other names. Recursive variables: `make deps` runs before llvm-config exists.
# Included here too because it sorts after this module.
include src/common/module.mk

CC_OBJECTS := $(call objects,$(wildcard src/cc/*.c))
CC_PLAN_OBJECTS := $(filter-out $(addprefix %/,main.c.o engine_mode.c.o toolchain.c.o),$(CC_OBJECTS))
CC_FLAGS = -Isrc -DPASS_LLVM_VERSION=$(LLVM_VERSION) \
  -DPASS_LLVM_BINDIR='"$(shell $(LLVM_CONFIG) --bindir)"'
$(CC_OBJECTS): EXTRA_FLAGS = $(CC_FLAGS)

CC_NAMES := $(addprefix $(BIN)/afl-,c++ clang clang++ clang-fast clang-fast++ clang-lto \
  clang-lto++ lto lto++ gcc g++ gcc-fast g++-fast)

$(BIN)/afl-cc: $(CC_OBJECTS) $(COMMON_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $^ -o $@

$(CC_NAMES): | $(BIN)/afl-cc
	ln -sf afl-cc $@

$(LIB)/rezzan-library.input: | $(LIB)/rezzan-library.o
	ln -sf rezzan-library.o $@

$(LIB)/rezzan-plain-cookies.input: $(call objects,instrumentation/rezzan-pass/plain_cookies.c)
	install -D -m 644 $< $@

OUTPUTS += $(BIN)/afl-cc $(CC_NAMES) $(LIB)/rezzan-library.input $(LIB)/rezzan-plain-cookies.input
