SITES_OBJECTS := $(call objects,$(wildcard src/sites/*.c))
$(SITES_OBJECTS): EXTRA_FLAGS := -Iinstrumentation
OUTPUTS += $(LIB)/find-sites

$(LIB)/find-sites: $(SITES_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $^ -lZydis -o $@
