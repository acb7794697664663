# What every front end shares. Sources include these headers as "common/NAME.h", given -Isrc.
# The server, which is a library, links some of them too.
COMMON_OBJECTS := $(call objects,$(wildcard src/common/*.c))
$(COMMON_OBJECTS): EXTRA_FLAGS := -Isrc -fPIC -fvisibility=hidden
