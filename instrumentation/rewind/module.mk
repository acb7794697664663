REWIND_OBJECTS := $(call objects,$(wildcard instrumentation/rewind/*.[cS] \
  instrumentation/rewind/*/*.[cS]))
REWIND_FLAGS := $(RUNTIME_FLAGS) -Iutils
# The gate leaves the target's vector registers in place. Only the code that runs between runs,
# when they are dead, may use them.
$(REWIND_OBJECTS): EXTRA_FLAGS := $(REWIND_FLAGS) -mgeneral-regs-only
$(call objects,instrumentation/rewind/memory/restore.c): EXTRA_FLAGS := $(REWIND_FLAGS)
OUTPUTS += $(LIB)/librewind.so

# Every mapping makes each fork dearer, so the library has just two segments. Without start files
# it also has no code that runs when a plain child exits.
.SECONDEXPANSION:
$(LIB)/librewind.so: $(REWIND_OBJECTS) $$(VFS_OBJECTS) $(BASE_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -shared -nostartfiles -fuse-ld=lld-$(LLVM_VERSION) \
	  -Wl,-z,initfirst,-z,now,-z,defs,-z,norelro,-z,noexecstack,--no-rosegment $^ -o $@
