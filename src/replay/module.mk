# run-target, through which the Python commands run a target.
REPLAY_OBJECTS := $(call objects,$(wildcard src/replay/*.c))
OUTPUTS += $(LIB)/run-target

$(REPLAY_OBJECTS): EXTRA_FLAGS := -Isrc

$(LIB)/run-target: $(REPLAY_OBJECTS) $(COMMON_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $^ -ldw -o $@
