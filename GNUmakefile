# Builds afl-rewind into $(BUILD), which has the layout of an installed tree.
# Each component describes itself in a module.mk and adds its products to OUTPUTS.

BUILD ?= build
BIN := $(BUILD)/bin
LIB := $(BUILD)/lib/afl-rewind
OBJ := $(BUILD)/obj

# The sanitizer's pass is loaded by the clang that AFL++ runs. Empty until AFL++ is installed.
ifndef LLVM_VERSION
LLVM_VERSION := $(shell make/llvm-version)
endif
LLVM_CONFIG ?= llvm-config-$(LLVM_VERSION)
# Users export CC=afl-cc to build their targets, so the environment does not choose our compiler.
CC := clang-$(LLVM_VERSION)
CXX := clang++-$(LLVM_VERSION)
CFLAGS ?= -O2 -gdwarf-4
CXXFLAGS ?= -O2

WARNINGS := -Wall -Wextra -Wshadow $(if $(WERROR),-Werror)
C_FLAGS := -std=gnu17 -D_GNU_SOURCE -Iinclude $(WARNINGS) -Wmissing-prototypes
# For code that lives inside the target.
RUNTIME_FLAGS := -Iinstrumentation -fPIC -fvisibility=hidden -fno-builtin -fno-stack-protector \
  -U_FORTIFY_SOURCE

# $(call objects,SOURCES): their object files. Set EXTRA_FLAGS on them for a component's own flags.
objects = $(patsubst %,$(OBJ)/%.o,$(1))

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
OUTPUTS :=
include $(sort $(wildcard src/*/module.mk instrumentation/*/module.mk utils/*/module.mk))
include $(sort $(wildcard make/*.mk))

.PHONY: all clean
all: $(OUTPUTS)

clean:
	rm -rf $(BUILD)

# Changes only with the release, and then everything is compiled anew. The tests read it too.
$(OBJ)/llvm-version: FORCE
	$(if $(LLVM_VERSION),,$(error no AFL++ with an LLVM mode is installed; run `make deps`))
	$(if $(shell command -v $(CC)),,$(error $(CC) is not installed; run `make deps`))
	@mkdir -p $(@D)
	@echo $(LLVM_VERSION) | cmp -s - $@ || echo $(LLVM_VERSION) > $@

$(OBJ)/%.c.o: %.c $(OBJ)/llvm-version
	@mkdir -p $(@D)
	$(CC) $(C_FLAGS) $(CFLAGS) $(EXTRA_FLAGS) -MMD -MP -c $< -o $@

$(OBJ)/%.S.o: %.S $(OBJ)/llvm-version
	@mkdir -p $(@D)
	$(CC) -Iinclude $(EXTRA_FLAGS) -MMD -MP -c $< -o $@

$(OBJ)/%.cpp.o: %.cpp $(OBJ)/llvm-version
	@mkdir -p $(@D)
	$(CXX) -Iinclude $(WARNINGS) $(CXXFLAGS) $(EXTRA_FLAGS) -MMD -MP -c $< -o $@

-include $(wildcard $(OBJ)/*/*/*.d $(OBJ)/*/*/*/*.d)
