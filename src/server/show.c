#include "server/show.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "server/draws_file.h"
#include "server/input.h"
#include "server/workers.h"

static struct result fail(struct server *server, const char *what, const char *why) {
  snprintf(server->status->failure, sizeof server->status->failure, "%s: %.*s", what,
           CONTROL_REASON_BYTES / 4 * 3, why);
  return (struct result){RESULT_LOST, 0};
}

static const char *explain_bail(const struct control_server *shared) {
  const struct control_observations *seen = &shared->observations;
  if (shared->links[ROLE_FRESH].refusal[0]) return shared->links[ROLE_FRESH].refusal;
  if (seen->broken_invariant[0]) return seen->broken_invariant;
  return seen->bail_count ? seen->bails[0].reason : "the program does not get as far as its input";
}

struct result show_fresh_run(struct server *server) {
  static struct recipe recipe;
  const char *path = control->setup.draws_path;
  if (*path) {
    FILE *stream = fopen(path, "re");
    if (!stream) return fail(server, "cannot read the draws", strerror(errno));
    bool is_whole = draws_file_read(stream, &recipe);
    fclose(stream);
    if (!is_whole) return fail(server, "cannot read the draws", "damaged, or from a later release");
  }
  struct result result = workers_try_fresh(server, *path ? &recipe : NULL, TASK_SHOW);
  if (result.kind != RESULT_BAILED) return result;
  return fail(server, "the run cannot be emulated", explain_bail(server->shared));
}
