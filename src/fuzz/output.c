#include "fuzz/output.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/alloc.h"
#include "fuzz/console.h"

// Removing a half-written file frees this much of a full disk.
enum { FEW_BLOCKS = 16 };

// Returns 0 or an error number.
static int write_file(const struct report *report, const char *path,
                      void (*fill)(const struct report *, FILE *)) {
  FILE *stream = fopen(path, "we");
  if (!stream) return errno;
  fill(report, stream);
  int error = ferror(stream) ? errno : 0;
  return fclose(stream) == 0 ? error : errno;
}

void output_replace(const struct report *report, const char *name,
                    void (*fill)(const struct report *, FILE *)) {
  static const char *failing_name;
  char *path = checked_format("%s/%s", report->campaign->folder, name);
  char *draft = checked_format("%s/.%s.new", report->campaign->folder, name);
  int error = write_file(report, draft, fill);
  if (!error && rename(draft, path) != 0) error = errno;
  if (error) unlink(draft);

  if (error && !failing_name) {
    console_log("[!] Profile: %s: cannot write '%s'", strerror(error), path);
    failing_name = name;
  } else if (!error && failing_name && equals(name, failing_name)) {
    failing_name = NULL;
  }
  free(draft);
  free(path);
}

void output_explain_full_disk(const struct campaign *campaign) {
  // The engine may have failed to create the folder, so ask its nearest ancestor.
  char *copy = checked_strdup(campaign->folder), *path = copy;
  struct statvfs disk = {0};
  while (statvfs(path, &disk) != 0 && !equals(path, "/")) path = dirname(path);
  free(copy);
  if ((disk.f_blocks == 0 || disk.f_bavail > FEW_BLOCKS) &&
      (disk.f_files == 0 || disk.f_favail > 0))
    return;
  message_error("no space left on the disk that holds '%s'", campaign->folder);
  message_hint("free some space, then resume the campaign with -i -");
}
