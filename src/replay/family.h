// The processes that descend from this one, which must be their subreaper.
#pragma once

#include <sys/types.h>

typedef void family_visitor(pid_t process, pid_t thread, void *context);

// Visits every thread of every descendant, parents first.
void family_visit(family_visitor *visit, void *context);

// Kills and reaps them all.
void family_end(void);
