#include "server/evidence.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bytes.h"
#include "server/coverage.h"
#include "server/draws_file.h"
#include "server/input.h"

// Past the first few, an input is kept only if its edges are new.
enum { FIRST_FEW = 16, MOST_KEPT = 128 };
// The engine numbers its crashes from 0, and stops long before this.
enum { FIRST_OWN_ID = 900000, LAST_OWN_ID = 909999 };

struct collection {
  const char *folder;
  bool is_counted;
  size_t count;
  struct known_edges known;
};

struct path {
  char text[2 * PATH_MAX];
};

static struct path path_of(const char *folder, const char *name) {
  struct path path;
  snprintf(path.text, sizeof path.text, "%s/%s/%s", control->setup.output_path, folder, name);
  return path;
}

// A file is written under another name first, so that one with the final name is always whole.
static struct path draft_path(void) { return path_of(".", ".draft"); }

static FILE *begin_file(const char *folder) {
  mkdir(path_of(folder, "").text, 0700);
  return fopen(draft_path().text, "we");
}

static void end_file(FILE *stream, const char *folder, const char *name) {
  static bool has_complained;
  bool is_whole = stream && !ferror(stream);
  if (stream && fclose(stream) != 0) is_whole = false;
  if (is_whole && rename(draft_path().text, path_of(folder, name).text) == 0) return;
  if (!has_complained)
    dprintf(STDOUT_FILENO, "[!] Profile: cannot write to %s/: %s\n", folder, strerror(errno));
  has_complained = true;
  unlink(draft_path().text);
}

static void write_bytes(const char *folder, const char *name, const uint8_t *data, size_t bytes) {
  FILE *stream = begin_file(folder);
  if (stream) fwrite(data, 1, bytes, stream);
  end_file(stream, folder, name);
}

static size_t count_files(const char *folder) {
  DIR *listing = opendir(path_of(folder, "").text);
  size_t count = 0;
  if (!listing) return 0;
  for (const struct dirent *entry; (entry = readdir(listing));) count += entry->d_name[0] != '.';
  closedir(listing);
  return count;
}

static void collect(struct collection *kept, const struct coverage *coverage) {
  if (!control->setup.output_path[0]) return;
  if (!kept->is_counted) kept->count = count_files(kept->folder);
  kept->is_counted = true;
  bool is_known = known_edges_cover(&kept->known, coverage->map, coverage->map_bytes);
  if (kept->count >= (is_known ? FIRST_FEW : MOST_KEPT)) return;
  known_edges_add(&kept->known, coverage->map, coverage->map_bytes);
  char name[32];
  snprintf(name, sizeof name, "input-%016lx", bytes_hash(input.data, input.bytes));
  if (access(path_of(kept->folder, name).text, F_OK) == 0) return;
  write_bytes(kept->folder, name, input.data, input.bytes);
  kept->count++;
}

void evidence_keep_unconfirmed(const struct server *server) {
  static struct collection kept = {.folder = CONTROL_UNCONFIRMED_FOLDER};
  collect(&kept, &server->coverage);
}

void evidence_keep_mismatch(const struct server *server) {
  static struct collection kept = {.folder = CONTROL_MISMATCH_FOLDER};
  collect(&kept, &server->coverage);
}

void evidence_keep_bailed(const struct server *server) {
  static struct collection kept = {.folder = CONTROL_BAILED_FOLDER};
  collect(&kept, &server->coverage);
}

void evidence_keep_draws(const char *name, const struct recipe *recipe) {
  if (!control->setup.output_path[0]) return;
  FILE *stream = begin_file(CONTROL_DRAWS_FOLDER);
  if (stream) draws_file_write(stream, recipe);
  end_file(stream, CONTROL_DRAWS_FOLDER, name);
}

void evidence_save_hang(const struct recipe *recipe) {
  static unsigned id = FIRST_OWN_ID;
  if (!control->setup.output_path[0] || id > LAST_OWN_ID) return;
  char name[96];
  snprintf(name, sizeof name, "id:%06u,src:000000,time:0,execs:0,op:deadlock-%08x", id++,
           (unsigned)bytes_hash(input.data, input.bytes));
  evidence_keep_draws(name, recipe);
  write_bytes("hangs", name, input.data, input.bytes);
}

// Named as the engine names its own, so that it and its tools treat the file alike.
void evidence_save_crash(const uint8_t *data, size_t bytes, int status,
                         const struct recipe *recipe) {
  static unsigned id = FIRST_OWN_ID;
  if (!control->setup.output_path[0] || id > LAST_OWN_ID) return;
  char name[96];
  snprintf(name, sizeof name, "id:%06u,sig:%02u,src:000000,time:0,execs:0,op:audit-%08x", id++,
           WIFSIGNALED(status) ? WTERMSIG(status) : 0, (unsigned)bytes_hash(data, bytes));
  if (recipe) evidence_keep_draws(name, recipe);
  write_bytes("crashes", name, data, bytes);
  control->servers[CONTROL_MAIN].status.crashes_saved_by_us++;
}
