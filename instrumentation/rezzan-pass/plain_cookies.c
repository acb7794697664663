// The compiler wrapper adds this to a link whose other inputs the pass has not all seen.

#include "rezzan_abi.h"

__attribute__((used, retain,
               section(REZZAN_UNITS_SECTION))) static const struct rezzan_unit unit = {
    .flags = REZZAN_PLAIN_COOKIES};
