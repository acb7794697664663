#include "tools/cmin.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/engine_environment.h"
#include "tools/cover.h"
#include "tools/helpers.h"

struct request {
  const char *inputs, *output, *input_file, *memory_limit, *timeout;
  bool ignores_counts, keeps_only_crashes, keeps_any;
};

static bool parse(const struct tool_options *options, struct request *request) {
  bool is_given[UCHAR_MAX + 1] = {false};
  opterr = 0;
  for (int letter; (letter = getopt((int)options->arguments.count, options->arguments.items,
                                    "+i:o:f:m:t:eAC")) != -1;) {
    if (is_given[letter]) return false;
    is_given[letter] = true;
    switch (letter) {
      case 'i': request->inputs = optarg; break;
      case 'o': request->output = optarg; break;
      case 'f': request->input_file = optarg; break;
      case 'm': request->memory_limit = optarg; break;
      case 't': request->timeout = optarg; break;
      case 'e': request->ignores_counts = true; break;
      case 'A': request->keeps_any = true; break;
      case 'C': request->keeps_only_crashes = true; break;
      default: return false;
    }
  }
  return request->inputs && request->output;
}

static bool is_dot(const char *name) { return equals(name, ".") || equals(name, ".."); }

static bool is_unused(const char *folder) {
  DIR *listing = opendir(folder);
  if (!listing) return errno == ENOENT;
  const struct dirent *entry;
  while ((entry = readdir(listing)) && is_dot(entry->d_name)) continue;
  closedir(listing);
  return !entry;
}

static bool is_folder(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool make_folder(const char *path) { return mkdir(path, 0777) == 0 || errno == EEXIST; }

static int collect_traces(const struct request *request, const struct tool_options *options,
                          const char *traces) {
  struct string_list command = {0};
  string_list_add_split(&command, "afl-showmap -P profile -Z", " ");
  const char *words[] = {"-m", request->memory_limit, "-t", request->timeout,
                         "-i", request->inputs,       "-o", traces};
  for (size_t i = 0; i < sizeof words / sizeof *words; i++) string_list_add(&command, words[i]);
  if (request->ignores_counts) string_list_add(&command, "-e");
  char *own_file = checked_format("%s/.traces/.cur_input", request->output);
  if (request->input_file || tool_options_name_the_input(options)) {
    string_list_add(&command, "-H");
    string_list_add(&command, request->input_file ? request->input_file : own_file);
  }
  string_list_add(&command, "--");
  string_list_add_all(&command, options->target);
  setenv("AFL_QUIET", "1", true);
  setenv("ASAN_OPTIONS", "detect_leaks=0", true);
  if (request->keeps_any) setenv("AFL_CMIN_ALLOW_ANY", "1", true);
  if (request->keeps_only_crashes) setenv("AFL_CMIN_CRASHES_ONLY", "1", true);
  int status = run_again(&command, environ, false);
  string_list_free(&command);
  free(own_file);
  return status;
}

static void keep(const struct candidate *input, const char *output) {
  char *path = checked_format("%s/%s", output, input->name);
  if (link(input->path, path) != 0) {
    struct stat status = {0};
    int from = open_or_fail(input->path, O_RDONLY);
    fstat(from, &status);
    int to = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status.st_mode & ACCESSPERMS);
    if (to < 0) fail("cannot create '%s': %s", path, strerror(errno));
    copy_or_fail(from, to, input->path);
    close(from);
    close(to);
  }
  free(path);
}

static void keep_chosen(const struct corpus *corpus, size_t tuples, const char *output) {
  size_t kept = 0;
  for (size_t i = 0; i < corpus->count; i++) {
    if (corpus->items[i].is_chosen) keep(&corpus->items[i], output);
    kept += corpus->items[i].is_chosen;
  }
  printf("[+] Found %zu unique tuples across %zu files.\n", tuples, corpus->count);
  if (kept == 1) message_warning("one input has every tuple; does the target read its input?");
  printf("[+] Narrowed down to %zu files, saved in '%s'.\n", kept, output);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

static int minimize(const struct request *request, const struct tool_options *options,
                    struct corpus *corpus) {
  char *traces = output_folder_name(request->output, ".traces");
  if (mkdir(traces, 0700) != 0) fail("cannot create '%s': %s", traces, strerror(errno));
  int status = collect_traces(request, options, traces);
  size_t tuples = cover_choose(corpus, traces);
  // Its status is that of the last input, unless it has failed.
  bool has_failed = status && !(tuples && (request->keeps_any || request->keeps_only_crashes));
  if (!has_failed) keep_chosen(corpus, tuples, request->output);
  if (!engine_flag("AFL_KEEP_TRACES")) nftw(traces, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
  free(traces);
  if (!has_failed) return 0;
  rmdir(request->output);
  message_error("afl-showmap ended with status %d", status);
  message_hint("if an input crashes or times out, take it out, or give -A");
  return status;
}

void cmin_try(struct script_kind kind, const struct tool_options *options) {
  struct request request = {.memory_limit = "none", .timeout = kind.has_timeout ? "5000" : "none"};
  if (!kind.is_for_awk || !parse(options, &request) || !is_folder(request.inputs) ||
      !is_unused(request.output) || !make_folder(request.output))
    return;
  struct corpus corpus = cover_list(request.inputs, kind.skips_empty_inputs);
  exit(minimize(&request, options, &corpus));
}
