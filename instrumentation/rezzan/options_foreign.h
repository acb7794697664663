// The options of ASan and LSan that ReZZan does not have.
#pragma once

#include <stdbool.h>

// Whether ignoring this setting is worth no word: it tunes their internals or the looks of a
// report, or it turns off something that ReZZan never does.
bool options_is_harmless(const char *name, const char *value);
