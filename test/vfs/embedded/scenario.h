// Each scenario checks one thing that a comparison with the kernel cannot show, and starts in an
// empty working directory. `scenarios NAME` runs one.
#pragma once

#include "embedded.h"

#define SCENARIO(name) __attribute__((visibility("default"))) void scenario_##name(void)

extern const char input[sizeof "the input"];
extern char buffer[1 << 20];
extern struct stat status;
extern struct control_observations observations;

// Ends start-up, and begins the first run.
void checkpoint(void);

// With no set-up or start-up at all.
void start(void);

void next_run(void);
struct vfs_changes next_run_revalidated(void);

bool holds(const char *path, const char *text);
bool ends_with(const char *text, const char *end);
bool bailed(long result, const char *reason);
