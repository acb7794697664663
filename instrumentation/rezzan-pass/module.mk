# The sanitizer's compiler plugin. It takes LLVM's symbols from the clang or lld that loads it.
REZZAN_PASS_OBJECTS := $(call objects,$(wildcard instrumentation/rezzan-pass/*.cpp))
$(REZZAN_PASS_OBJECTS): EXTRA_FLAGS = -std=c++17 -fPIC -fvisibility=hidden -fno-exceptions \
  -fno-rtti -isystem $(shell $(LLVM_CONFIG) --includedir)

$(LIB)/rezzan-pass.so: $(REZZAN_PASS_OBJECTS)
	@mkdir -p $(@D)
	$(CXX) -shared -Wl,-z,nodelete $^ -o $@

OUTPUTS += $(LIB)/rezzan-pass.so
