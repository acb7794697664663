// vfs_start: takes over the state that the process already has.

#include <sys/resource.h>
#include <unistd.h>

#include "base/text.h"
#include "files/export.h"
#include "files/file.h"
#include "files/inherit.h"
#include "files/outside.h"
#include "net/peer.h"
#include "tree/access.h"
#include "tree/disk.h"
#include "tree/path.h"
#include "tree/revalidate.h"
#include "vfs.h"

static void place_input(const char *path, bool is_there) {
  char folder_path[PATH_MAX];
  size_t length = text_format(folder_path, sizeof folder_path, "%s", path);
  while (length && path[length - 1] != '/') length--;
  folder_path[length] = '\0';
  struct inode *folder = path_try(folder_path);
  if (!folder || !inode_is_folder(folder)) bail(WHY_FILE, "cannot reach the folder of %s", path);
  inode_make_input(folder);
  entry_place_input(folder, path + length, is_there);
}

static void adopt_input(const struct vfs_setup *setup) {
  char path[PATH_MAX];
  if (setup->input_path)
    place_input(setup->input_path, setup->input_is_stdin);
  else if (setup->input_is_stdin && inherit_real_path(STDIN_FILENO, path))
    place_input(path, true);
  else if (setup->input_is_stdin)
    bail(WHY_FILE, "standard input is not a file");
}

static long start(const struct call *call) {
  const struct vfs_setup *setup = (const struct vfs_setup *)call->arg[0];
  disk_start(setup);
  access_start();
  struct rlimit limit = {0};
  kernel(SYS_getrlimit, RLIMIT_NOFILE, &limit);
  descriptors.limit = limit.rlim_cur;
  tree.has_mutator = setup->has_mutator;

  tree.root = tree.real_root = disk_load("/");
  char path[PATH_MAX] = "";
  if (kernel(SYS_getcwd, path, sizeof path) < 0 || path[0] != '/' || !(tree.cwd = path_try(path)))
    bail(WHY_FILE, "the working directory cannot be reached from the root");
  adopt_input(setup);
  revalidate_start(setup->output_path ? path_try(setup->output_path) : NULL);
  inherit_descriptors(setup);
  outside_start(setup->log_prefix, setup->log_fd);
  export_start(setup->exported_prefix);
  peer_start(setup->peer, setup->dialogue_fd);
  return 0;
}

const char *vfs_start(const struct vfs_setup *setup) {
  return outcome_of(start, &(struct call){.arg = {(long)setup}}) ? vfs_bail_reason() : NULL;
}
