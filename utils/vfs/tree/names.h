// Adding and removing names, with the kernel's checks in the kernel's order.
#pragma once

#include "tree/path.h"

// Resolves a path whose last name must be free. A slash may follow only that of a new folder.
struct entry *names_locate_free(int folder_fd, const char *text, size_t length, bool is_folder);

// Fails unless the process may add the free name.
void names_check_create(struct entry *entry);

// Gives the free name a new inode.
struct inode *names_create(struct entry *entry, mode_t mode);

void names_link(struct entry *entry, struct inode *inode);
void names_remove(struct entry *entry, bool as_folder);

// `flags` are those of renameat2.
void names_rename(const struct location *from, const struct location *to, unsigned flags);
