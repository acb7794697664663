// Files that a shown run leaves on the real disk, such as its counts for source coverage. They are
// virtual until the run ends, whatever it has done to its user and its root by then.
#pragma once

#include "files/file.h"

// `prefix` may be NULL, and stays valid.
void export_start(const char *prefix);

// `file` has been opened with O_CREAT under `path`.
void export_note(const char *path, struct file *file);

// Writes each of them over the real file of its path.
void export_commit(void);
