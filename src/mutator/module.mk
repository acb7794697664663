# A custom mutator for the engine, which afl-fuzz adds when the input is a socket's peer.
MUTATOR_OBJECTS := $(call objects,$(wildcard src/mutator/*.c))
OUTPUTS += $(LIB)/libmessages.so

$(MUTATOR_OBJECTS): EXTRA_FLAGS := -fPIC -Iinstrumentation

$(LIB)/libmessages.so: $(MUTATOR_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -shared -Wl,-z,defs $^ -o $@
