# fresh-run, which afl-run and triage start, and the small engine that it shares with the tests.
FRESH_OBJECTS := $(call objects,$(wildcard src/fresh/*.c))
OUTPUTS += $(LIB)/fresh-run

$(FRESH_OBJECTS): EXTRA_FLAGS := -Isrc

.SECONDEXPANSION:
$(LIB)/fresh-run: $(FRESH_OBJECTS) $$(COMMON_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $^ -o $@
