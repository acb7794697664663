# The sanitizer's runtime: one object for executables, with the list of the symbols that they must
# export, and a small one for shared libraries.
REZZAN_DIR := instrumentation/rezzan
REZZAN_LIBRARY_OBJECT := $(call objects,$(REZZAN_DIR)/library.c)
REZZAN_OBJECTS := $(filter-out $(REZZAN_LIBRARY_OBJECT),$(call objects,$(wildcard \
  $(REZZAN_DIR)/*.c $(REZZAN_DIR)/*.S $(REZZAN_DIR)/intercept/*.c)))

# Exceptions and thread cancellation unwind through the runtime, and heap traces follow its frames.
$(REZZAN_OBJECTS) $(REZZAN_LIBRARY_OBJECT): EXTRA_FLAGS = $(RUNTIME_FLAGS) \
  -fasynchronous-unwind-tables -fno-omit-frame-pointer -momit-leaf-frame-pointer
# Instrumented code keeps values in vector registers across a check.
$(call objects,$(REZZAN_DIR)/suspect.c $(REZZAN_DIR)/memory.c $(REZZAN_DIR)/poison_map.c): \
  EXTRA_FLAGS += -mgeneral-regs-only
$(call objects,$(REZZAN_DIR)/symbolizer.c): \
  EXTRA_FLAGS += -DLLVM_BIN_FOLDER='"$(shell $(LLVM_CONFIG) --bindir)"'
include $(REZZAN_DIR)/intercept/flags.mk

# Hidden symbols become local, so that they cannot clash with the program's.
$(LIB)/rezzan-rt.o: $(REZZAN_OBJECTS) $(call objects,instrumentation/base/text.c) \
    $(REZZAN_DIR)/runtime.ld $(OBJ)/interceptor-names.ld
	@mkdir -p $(@D)
	ld -r $(addprefix -T ,$(filter %.ld,$^)) $(filter %.o,$^) -o $@
	objcopy --localize-hidden $@
	objcopy --wildcard --globalize-symbol='__rezzan_link_*' --weaken-symbol='__interceptor_*' $@

$(LIB)/rezzan-rt.exports: $(LIB)/rezzan-rt.o
	nm --defined-only --extern-only $< | \
	  awk 'BEGIN { print "{" } !/__rezzan_link_/ { print "  " $$3 ";" } END { print "};" }' > $@

$(LIB)/rezzan-library.o: $(REZZAN_LIBRARY_OBJECT) $(call objects,$(REZZAN_DIR)/link.S)
	@mkdir -p $(@D)
	ld -r $^ -o $@

OUTPUTS += $(LIB)/rezzan-rt.o $(LIB)/rezzan-rt.exports $(LIB)/rezzan-library.o
