REZZAN_CC_OBJECT := $(call objects,utils/rezzan/cc.c)
$(REZZAN_CC_OBJECT): EXTRA_FLAGS = $(CC_FLAGS) \
  -DLIBFUZZER='"$(shell $(CC) -print-resource-dir)/lib/linux/libclang_rt.fuzzer-x86_64.a"'

$(BIN)/rezzan-cc: $(REZZAN_CC_OBJECT) $(CC_PLAN_OBJECTS) $(COMMON_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $^ -o $@

$(BIN)/rezzan-c++: | $(BIN)/rezzan-cc
	ln -sf rezzan-cc $@

OUTPUTS += $(BIN)/rezzan-cc $(BIN)/rezzan-c++
