// The engine's commands to which we add nothing. One program serves under all their names: it
// hides our variables, at which the engine would warn and pause, and becomes the engine's command.
#include <errno.h>
#include <string.h>

#include "common/engine.h"
#include "common/message.h"

int main(int argc, char **argv) {
  if (argc < 1) fail("started without a name");
  char *engine = engine_find(program_invocation_short_name);
  // The engine looks for its companions, such as afl-qemu-trace, beside a name with a slash.
  if (strchr(argv[0], '/')) argv[0] = engine;
  engine_exec(engine, argv);
}
