// Inherited descriptors that lead out of the process. What is written to them is held until the run
// counts, so that a run that bails is not heard twice.
#pragma once

#include "files/file.h"

// A file's offset counts the bytes that are held for it.
extern const struct file_kind outside_kind;

// A sanitizer's log has to leave the process, whatever the target has done to its user and its
// root.
void outside_start(const char *log_prefix, int log_fd);

// NULL unless `path` names that log.
struct file *outside_open_log(const char *path);

// As it will be once the held bytes have been written.
struct stat outside_status(const struct file *file);

// Sends what start-up and this run wrote.
void outside_commit(void);
