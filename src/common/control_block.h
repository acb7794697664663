// Putting the server into an engine: a program that this process is about to execute.
#pragma once

#include <stddef.h>
#include <stdnoreturn.h>
#include <sys/types.h>

#include "control.h"

struct control_block {
  int id;
  struct control *control;
};

// Creates the block, with room for inputs of `input_bytes`. It is set to rewind every run, with
// what our variables and the engine's say, no supervisor, no audits, and nothing kept on the disk.
struct control_block control_block_create(size_t input_bytes);

// Ends the command if the path is too long.
void control_block_copy_path(char destination[PATH_MAX], const char *path);

// Forks, and returns 0 in the supervisor. That must outlast whatever ends the engine, so it has
// every signal blocked, and gets CONTROL_ENDING_SIGNAL when this process ends.
pid_t control_block_fork_supervisor(void);

// Has the next program that this process executes load the server. The block is already marked for
// removal, so something has to keep it attached until then: a supervisor, or else a short-lived
// child that this starts.
void control_block_hand_over(const struct control_block *block);

// For a program that is its own engine: executes it again with the server, where the second call
// returns the block. That returns NULL in the first life.
noreturn void control_block_restart(const struct control_block *block, char *const *argv);
struct control *control_block_after_restart(void);
