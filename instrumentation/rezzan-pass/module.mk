# The sanitizer's compiler plugin. It takes LLVM's symbols from the clang or lld that loads it.
REZZAN_PASS_OBJECTS := $(call objects,$(wildcard instrumentation/rezzan-pass/*.cpp))
REZZAN_PASS_CXXFLAGS = -std=c++17 -fPIC -fvisibility=hidden -fno-exceptions -fno-rtti \
  -isystem $(shell $(LLVM_CONFIG) --includedir)
# It serves only the level of optimization that it was made with.
REZZAN_PASS_HEADERS := $(OBJ)/instrumentation/rezzan-pass/precompiled$(lastword $(filter -O%,$(CXXFLAGS))).pch

$(REZZAN_PASS_OBJECTS): EXTRA_FLAGS = $(REZZAN_PASS_CXXFLAGS) -include-pch $(REZZAN_PASS_HEADERS)
$(REZZAN_PASS_OBJECTS): | $(REZZAN_PASS_HEADERS)

# Clang refuses the file once any header in it has changed, so the system's count too.
$(REZZAN_PASS_HEADERS): instrumentation/rezzan-pass/precompiled.h $(OBJ)/llvm-version
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) $(REZZAN_PASS_CXXFLAGS) -fpch-instantiate-templates -Xclang -fno-pch-timestamp \
	  -MD -MP -x c++-header $< -o $@

$(LIB)/rezzan-pass.so: $(REZZAN_PASS_OBJECTS)
	@mkdir -p $(@D)
	$(CXX) -shared -Wl,-z,nodelete $^ -o $@

OUTPUTS += $(LIB)/rezzan-pass.so
