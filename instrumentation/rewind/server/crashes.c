#include "rewind/server/crashes.h"

#include <fcntl.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "base/text.h"
#include "rewind/campaign.h"
#include "rewind/engine.h"
#include "rewind/input.h"
#include "rewind/os.h"

// Written under another name first, so that a file with the final name is always whole.
static bool keep_input(void) {
  char folder[PATH_MAX], draft[PATH_MAX], path[PATH_MAX];
  input_refresh();
  text_format(folder, sizeof folder, "%s/" CONTROL_UNCONFIRMED_FOLDER,
              campaign.control->setup.output_path);
  text_format(draft, sizeof draft, "%s/.draft", folder);
  text_format(path, sizeof path, "%s/input-%016lx", folder,
              bytes_hash(input.current->data, input_bytes()));
  raw_syscall(SYS_mkdir, folder, 0700);
  long fd = raw_syscall(SYS_open, draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  if (fd < 0) return false;
  bool written = os_write((int)fd, input.current->data, input_bytes());
  raw_syscall(SYS_close, fd);
  return written && raw_syscall(SYS_rename, draft, path) == 0;
}

int crashes_confirm(struct plain_result rerun) {
  if (!rerun.timed_out && engine_calls_it_a_crash(rerun.status)) {
    campaign.status->crashes_confirmed++;
    return rerun.status;
  }
  if (!keep_input())
    campaign_fail("cannot write to " CONTROL_UNCONFIRMED_FOLDER "; the disk may be full");
  campaign.status->crashes_unconfirmed++;
  return rerun.status;
}
