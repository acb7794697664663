#include "fuzz/campaign.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/shm.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/control_block.h"
#include "common/engine_environment.h"
#include "common/paths.h"

enum { LONGEST_WAIT_MS = 500 };

static char *instance_folder(const struct options *options) {
  char *output = paths_absolute(options->output);
  const char *name = options->instance ? options->instance : "default";
  // The engine cuts a main instance's share, as in main:1/2, off its name.
  char *folder = checked_format("%s/%.*s", output, (int)strcspn(name, ":"), name);
  free(output);
  return folder;
}

static char *input_path(const struct campaign *campaign, const struct options *options) {
  if (options->input_file) return paths_absolute(options->input_file);
  if (!engine_has_placeholder(options->target_arguments)) return checked_strdup("");
  const char *temporary = engine_setting("AFL_TMPDIR");
  char *folder = paths_absolute(temporary ? temporary : campaign->folder);
  char *path = options->extension ? checked_format("%s/.cur_input.%s", folder, options->extension)
                                  : checked_format("%s/.cur_input", folder);
  free(folder);
  return path;
}

static uint64_t larger(uint64_t left, uint64_t right) { return left > right ? left : right; }

// The engine retries a timeout for twice as long and a little more, unless told otherwise.
static uint32_t hang_limit_ms(const struct control_setup *setup, const struct options *options) {
  if (engine_flag("AFL_HANG_TMOUT")) return larger(setup->hang_limit_ms, options->timeout_ms);
  uint64_t limit = larger(setup->hang_limit_ms, 2UL * options->timeout_ms + 100);
  return limit > INT32_MAX ? INT32_MAX : (uint32_t)limit;
}

static size_t longest_input(const struct options *options) {
  const char *bytes =
      options->longest_input ? options->longest_input : engine_setting("AFL_INPUT_LEN_MAX");
  return bytes ? strtoul(bytes, NULL, 10) : 0;
}

static void set_path(char destination[PATH_MAX], char *path) {
  control_block_copy_path(destination, path);
  free(path);
}

struct campaign campaign_prepare(const struct options *options) {
  struct campaign campaign = {
      .engine_pid = getpid(), .start_time = time(NULL), .folder = instance_folder(options)};
  bool has_previous = engine_stats_read(campaign.folder, &campaign.previous);
  campaign.is_resumed = (options->seeds && equals(options->seeds, "-")) ||
                        (has_previous && engine_flag("AFL_AUTORESUME"));
  // Only some releases honour this when they resume, and we must know where the input is.
  if (campaign.is_resumed) unsetenv("AFL_TMPDIR");

  struct control_block block = control_block_create(longest_input(options));
  campaign.control_id = block.id;
  campaign.control = block.control;
  struct control_setup *setup = &campaign.control->setup;
  setup->hang_limit_ms = hang_limit_ms(setup, options);
  setup->keep_input_file = options->keeps_input_file;
  setup->explores_crashes = options->explores_crashes;
  setup->audits = setup->renews_workers = true;
  control_block_copy_path(setup->output_path, campaign.folder);
  set_path(setup->input_path, input_path(&campaign, options));
  if (setup->peer.kind != PEER_NONE && setup->input_path[0])
    fail("with AFL_PROFILE_SOCKET no file holds the input: leave out @@ and -f");
  if (options->cmplog) set_path(setup->cmplog_path, paths_absolute(options->cmplog));
  campaign.control->command.mode = CONTROL_PROFILING;
  return campaign;
}

// The kernel records who created each segment and when, so this needs no help from the target.
static void remove_engine_segments(const struct campaign *campaign) {
  struct shm_info totals;
  int last_index = shmctl(0, SHM_INFO, (struct shmid_ds *)&totals);
  for (int index = 0; index <= last_index; index++) {
    struct shmid_ds segment;
    int id = shmctl(index, SHM_STAT, &segment);
    if (id >= 0 && segment.shm_cpid == campaign->engine_pid &&
        segment.shm_ctime >= campaign->start_time && segment.shm_perm.__key == IPC_PRIVATE)
      shmctl(id, IPC_RMID, NULL);
  }
}

// A killed process takes a moment to go. Each has the control block attached until then.
static void wait_for_targets(const struct campaign *campaign) {
  struct shmid_ds block;
  for (int waited_ms = 0; waited_ms < LONGEST_WAIT_MS; waited_ms++) {
    if (shmctl(campaign->control_id, IPC_STAT, &block) != 0 || block.shm_nattch <= 1) return;
    usleep(1000);
  }
}

void campaign_clean_up(const struct campaign *campaign) {
  for (int i = 0; i < CONTROL_SERVERS; i++) {
    pid_t group = campaign->control->servers[i].status.stock_pid;
    if (group > 1) killpg(group, SIGKILL);
  }
  remove_engine_segments(campaign);
  wait_for_targets(campaign);
}
