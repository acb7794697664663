// The profile's list of files. It outlasts this worker, and so knows what earlier ones found.
#pragma once

#include <stdbool.h>

#include "control.h"
#include "tree/entry.h"

// Until this is called, the profile says nothing and takes nothing.
void profile_attach(struct control_observations *observations);

// Adds a cached entry that is new or newly used.
void profile_describe(const struct entry *entry);

bool profile_says_written(const char *path);

// A change to the file has made the checkpoint stale, `is_soon` after it was taken or not.
void profile_blame(const struct entry *entry, bool is_soon);

// Whether the file changes too often to be part of a checkpoint. Start-up ends before it.
bool profile_says_restless(const char *path);
