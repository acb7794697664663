// The current input, and its homes: the control block for a worker, and for a plain fork the real
// file or the engine's own segment.
//
// Writing a file for each input costs more than a whole rewound run. So once the server has seen
// the engine write that file itself, it takes those calls, and keeps the bytes until a plain fork
// needs them. Where somebody else writes the file, such as a mutator's send hook, it is read back.
#pragma once

#include <sys/types.h>

#include "server/server.h"

struct input {
  const uint8_t *data;
  size_t bytes;
  bool fits_a_worker;  // It exists, and the control block holds it.
  bool is_repeat;      // The request before had the same. The engine does that to time an input.
};

extern struct input input;

// The main target has been started.
void input_start(const struct link_launch *launch);

// At a fork server's first request. Returns false if no worker can be given this kind of input.
bool input_take_over(const struct server *server);

// The engine's calls. Each returns false, or -1 for a descriptor, if the call is to be passed on.
int input_takes_open(const char *path, mode_t mode);
bool input_takes_unlink(const char *path);
bool input_takes_rewind(int fd);
bool input_takes_write(int fd, const void *buffer, size_t bytes);
bool input_takes_truncation(int fd);
bool input_takes_close(int fd);

// One of these at each request: the first if the server answers it, the second if not.
void input_accept(void);
void input_pass(void);

// Before each try. They undo what an earlier try has done to the input. The first returns false if
// the file cannot be written.
bool input_make_real(void);
void input_refresh(void);

// Tries between these two calls get `data` in place of the engine's input.
void input_substitute(const uint8_t *data, size_t bytes);
void input_end_substitution(void);
