# Interceptors define what libc's headers would inline or deprecate, see the null pointers that those
# headers rule out, and keep their own frame, whose name heads a report.
$(call objects,$(wildcard instrumentation/rezzan/intercept/*.c)): EXTRA_FLAGS += -D__NO_INLINE__ \
  -fno-delete-null-pointer-checks -fno-optimize-sibling-calls -Wno-pointer-bool-conversion \
  -Wno-deprecated-declarations -Wno-unknown-warning-option -Wno-array-parameter

# Gives each function that stands in for libc's its second name, __interceptor_NAME. A name that two
# files define is an error: both are weak, so the linker would drop one silently.
$(OBJ)/interceptor-names.ld: $(REZZAN_OBJECTS) $(REZZAN_DIR)/intercept/names.awk
	@nm --defined-only --extern-only $(filter %.o,$^) | awk -f $(filter %.awk,$^) > $@

OUTPUTS += $(LIB)/rezzan-libm.o
$(LIB)/rezzan-libm.o: $(call objects,$(REZZAN_DIR)/intercept/libm.S)
	install -D -m 644 $< $@
