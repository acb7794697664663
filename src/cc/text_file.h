// Small text files that the compiler's command line refers to.
#pragma once

// The whole text, which the caller frees, or NULL if the file cannot be opened. A byte order mark
// is dropped, and UTF-16 that has one becomes UTF-8.
char *text_file_read(const char *path);

// A path, which the caller frees, under which programs that we start can read `text`. The file has
// no name on disk, so nothing is left to remove after we have become the compiler.
char *text_file_lend(const char *text);
