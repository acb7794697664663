# The server: a library that our front ends preload into the engine.
SERVER_OBJECTS := $(call objects,$(wildcard src/server/*.c))
SERVER_COMMON := alloc.c message.c network_guard.c printable.c
OUTPUTS += $(LIB)/libserver.so

$(SERVER_OBJECTS): EXTRA_FLAGS := -Isrc -Iinstrumentation -fPIC -fvisibility=hidden -U_FORTIFY_SOURCE

$(LIB)/libserver.so: $(SERVER_OBJECTS) $(call objects,$(addprefix src/common/,$(SERVER_COMMON)))
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -shared -Wl,-z,defs $^ -o $@
