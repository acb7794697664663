#include "fuzz/campaign.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/shm.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/settings.h"
#include "fuzz/engine_environment.h"

enum { ENGINE_DEFAULT_TIMEOUT_MS = 1000, LONGEST_WAIT_MS = 500 };

// Spelled as the engine spells it in place of @@, with no link or dot resolved.
static char *absolute_path(const char *path) {
  if (*path == '/') return checked_strdup(path);
  char *cwd = getcwd(NULL, 0);
  if (!cwd) fail("cannot find the working directory: %s", strerror(errno));
  char *absolute = checked_format("%s/%s", cwd, path);
  free(cwd);
  return absolute;
}

static char *instance_folder(const struct options *options) {
  char *output = absolute_path(options->output);
  char *folder = checked_format("%s/%s", output, options->instance ? options->instance : "default");
  free(output);
  return folder;
}

static bool has_placeholder(char *const *arguments) {
  const char *chosen = engine_setting("AFL_INPUT_PLACEHOLDER");
  for (; *arguments; arguments++)
    if (strstr(*arguments, chosen ? chosen : "@@")) return true;
  return false;
}

static char *input_path(const struct campaign *campaign, const struct options *options) {
  if (options->input_file) return absolute_path(options->input_file);
  if (!has_placeholder(options->target_arguments)) return checked_strdup("");
  const char *temporary = engine_setting("AFL_TMPDIR");
  char *folder = absolute_path(temporary ? temporary : campaign->folder);
  char *path = options->extension ? checked_format("%s/.cur_input.%s", folder, options->extension)
                                  : checked_format("%s/.cur_input", folder);
  free(folder);
  return path;
}

static uint64_t larger(uint64_t left, uint64_t right) { return left > right ? left : right; }

static uint32_t longest_timeout_ms(const struct campaign *campaign, const struct options *options) {
  uint64_t timeout = options->timeout_ms;
  if (!timeout)
    timeout = larger(ENGINE_DEFAULT_TIMEOUT_MS, (uint32_t)campaign->previous.timeout_ms);
  // The engine retries a hang for twice as long and a little more, unless told otherwise.
  const char *chosen = engine_setting("AFL_HANG_TMOUT");
  uint64_t retry = larger(ENGINE_DEFAULT_TIMEOUT_MS, chosen ? strtoul(chosen, NULL, 10) : 0);
  uint64_t longest = larger(2 * timeout + 100, retry);
  return longest > INT32_MAX ? INT32_MAX : (uint32_t)longest;
}

static int32_t crash_exit_code(void) {
  const char *code = engine_setting("AFL_CRASH_EXITCODE");
  return code ? (uint8_t)strtol(code, NULL, 10) : -1;
}

static void copy_path(char destination[PATH_MAX], const char *path) {
  size_t length = strlen(path);
  if (length >= PATH_MAX) fail("the path '%.60s...' is longer than %d bytes", path, PATH_MAX - 1);
  memcpy(destination, path, length + 1);
}

static void create_control_block(struct campaign *campaign) {
  campaign->control_id = shmget(IPC_PRIVATE, sizeof(struct control), IPC_CREAT | 0600);
  if (campaign->control_id < 0) {
    message_error("cannot create a shared memory segment: %s", strerror(errno));
    fail_with_hint("compare `ipcs -m` with the limits in `ipcs -l`");
  }
  campaign->control = shmat(campaign->control_id, NULL, 0);
  int error = errno;
  // Linux lets the target attach a removed segment, which then lasts only while it is in use.
  shmctl(campaign->control_id, IPC_RMID, NULL);
  if ((intptr_t)campaign->control == -1) fail("cannot attach shared memory: %s", strerror(error));
  campaign->control->magic = CONTROL_MAGIC;
  campaign->control->bytes = sizeof(struct control);
}

struct campaign campaign_prepare(const struct options *options) {
  struct campaign campaign = {
      .engine_pid = getpid(), .start_time = time(NULL), .folder = instance_folder(options)};
  bool has_previous = engine_stats_read(campaign.folder, &campaign.previous);
  campaign.is_resumed = (options->seeds && equals(options->seeds, "-")) ||
                        (has_previous && engine_flag("AFL_AUTORESUME"));
  // Only some releases honour this when they resume, and we must know where the input is.
  if (campaign.is_resumed) unsetenv("AFL_TMPDIR");

  create_control_block(&campaign);
  struct control_setup *setup = &campaign.control->setup;
  setup->engine_pid = campaign.engine_pid;
  setup->crash_exit_code = crash_exit_code();
  setup->keep_input_file = options->keeps_input_file;
  setup->longest_timeout_ms = longest_timeout_ms(&campaign, options);
  copy_path(setup->output_path, campaign.folder);
  char *input = input_path(&campaign, options);
  copy_path(setup->input_path, input);
  free(input);
  campaign.control->command.mode = CONTROL_PROFILING;
  campaign.control->command.use_vfs = !settings_get()->profile_no_vfs;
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
    pid_t group = campaign->control->servers[i].status.server_pid;
    if (group > 1) killpg(group, SIGKILL);
  }
  remove_engine_segments(campaign);
  wait_for_targets(campaign);
}
