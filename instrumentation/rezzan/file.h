// The user's small text files: options and suppressions.
#pragma once

// A copy that is never freed, or NULL if memory has run out.
char *file_keep_text(const char *text);

// Sets `*text` to the file's contents without a byte order mark, terminated and never freed.
// Returns 0 or a negated errno.
long file_read_text(const char *path, char **text);

// Says why file_read_text failed.
const char *file_problem(long error);

// The program's name without its folder.
const char *file_program_name(void);
