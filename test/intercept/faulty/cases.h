// Each CASE is a faulty program when `bad` is 1, and its valid twin when `bad` is 0. The twin's
// expression must be true, with plain libc too. test_interceptors.py explains the verdicts.
#pragma once

#include <errno.h>
#include <locale.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#define CASE(name, verdict, ...) \
  bool case_##name(void) {       \
    return ({ __VA_ARGS__; });   \
  }

// Keeps the compiler from knowing a value, and so from replacing the call under test.
#define HIDE(value)                          \
  ({                                         \
    __typeof__(&*(value)) hidden_ = (value); \
    __asm__ volatile("" : "+r"(hidden_));    \
    hidden_;                                 \
  })

#define WILD HIDE((char *)8)

extern int bad;

// Zeroed heap blocks.
void *block(size_t bytes);
wchar_t *wide_block(size_t count);

// A block that is one unit too small when `bad`.
void *tight(size_t bytes);
wchar_t *wide_tight(size_t count);

// A block for one value of a type, which is a byte too small or freed when `bad`.
#define TIGHT(type) ((type *)tight(sizeof(type)))
#define GONE(type) ((type *)freed(block(sizeof(type))))
#define ONE(type) ((type *)block(sizeof(type)))

// A heap copy of a string. `text` keeps its terminator, `open_text` loses it when `bad`, and `raw`
// never has one.
char *text(const char *string);
char *open_text(const char *string);
char *raw(const char *string);
wchar_t *wide_text(const wchar_t *string);
wchar_t *wide_open_text(const wchar_t *string);
wchar_t *wide_raw(const wchar_t *string);

// A heap string of `length` times the letter a.
char *letters(size_t length);

// Frees its argument when `bad`, and returns it.
void *freed(void *pointer);

// Something to read `content` from.
int file_with(const char *content);
int pipe_with(const char *content);
int socket_with(const char *content);
FILE *stream_with(const char *content);
void stdin_with(const char *content);

// Something to write to.
int null_file(void);
int datagram_socket(void);
FILE *null_stream(void);

// Compare without the help of libc.
bool same(const char *left, const char *right);
bool wide_same(const wchar_t *left, const wchar_t *right);

bool use_utf8(void);

// Whether a call has answered a bad pointer with EFAULT.
bool faults(ssize_t result);
