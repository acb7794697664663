# The engine's other commands, as links to one program that hands over to them.
TOOL_NAMES := afl-addseeds afl-analyze afl-cmin afl-cmin.awk afl-cmin.bash afl-cmin.py afl-gotcpu \
  afl-health afl-ld-lto afl-network-client afl-network-server afl-persistent-config afl-plot \
  afl-showmap afl-system-config afl-tmin afl-whatsup
TOOL_LINKS := $(addprefix $(BIN)/,$(filter-out afl-showmap,$(TOOL_NAMES)))
TOOL_OBJECTS := $(call objects,$(wildcard src/tools/*.c))
OUTPUTS += $(BIN)/afl-showmap $(TOOL_LINKS)

$(TOOL_OBJECTS): EXTRA_FLAGS := -Isrc

$(BIN)/afl-showmap: $(TOOL_OBJECTS) $(COMMON_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $^ -o $@

$(TOOL_LINKS): | $(BIN)/afl-showmap
	ln -sf afl-showmap $@
