# The VFS is one relocatable object that exports only vfs_*, so that its short internal names cannot
# meet those of the program that embeds it.
VFS_PARTS := $(call objects,$(wildcard utils/vfs/*.c utils/vfs/*/*.c))
VFS_OBJECTS := $(OBJ)/utils/vfs.o
$(VFS_PARTS): EXTRA_FLAGS := $(RUNTIME_FLAGS) -mgeneral-regs-only -fno-unroll-loops -Iutils/vfs

$(VFS_OBJECTS): $(VFS_PARTS)
	$(LD) -r $^ -o $@
	objcopy --wildcard --keep-global-symbol='vfs_*' $@
