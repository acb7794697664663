// The files that the server leaves in OUT/NAME. Each kind is bounded, also across resumes.
#pragma once

#include "server/server.h"

// These two keep the current input.
void evidence_keep_unconfirmed(const struct server *server);
void evidence_keep_mismatch(const struct server *server);
void evidence_keep_bailed(const struct server *server);

// Keeps what a fresh run needs to repeat the crash that is saved under `name`.
void evidence_keep_draws(const char *name, const struct recipe *recipe);

// Adds a file to the engine's crashes/. `recipe` may be NULL.
void evidence_save_crash(const uint8_t *data, size_t bytes, int status,
                         const struct recipe *recipe);

// Puts the current input in hangs/, as a deadlock that `recipe` repeats.
void evidence_save_hang(const struct recipe *recipe);
