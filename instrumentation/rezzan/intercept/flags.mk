# Interceptors define what libc's headers would inline, see the null pointers that those headers
# rule out, and keep their own frame, whose name heads a report.
$(call objects,$(wildcard instrumentation/rezzan/intercept/*.c)): EXTRA_FLAGS += -D__NO_INLINE__ \
  -fno-delete-null-pointer-checks -fno-optimize-sibling-calls
