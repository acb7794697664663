// vfs_start: takes over the state that the process already has.

#include <dirent.h>
#include <linux/kcmp.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/text.h"
#include "files/device.h"
#include "files/folder.h"
#include "files/real.h"
#include "files/regular.h"
#include "tree/access.h"
#include "tree/disk.h"
#include "tree/mount.h"
#include "tree/path.h"
#include "tree/revalidate.h"
#include "vfs.h"

static long find_inode(const struct call *call) {
  return (long)path_inode(AT_FDCWD, call->arg[0], PATH_FOLLOW);
}

// NULL if the lookup fails.
static struct inode *inode_at(const char *path) {
  long result = outcome_of_nested(find_inode, &(struct call){.arg = {(long)path}});
  return result > 0 ? (struct inode *)result : NULL;
}

static bool real_path_of(int fd, char path[PATH_MAX]) {
  char link[32];
  text_format(link, sizeof link, "/proc/self/fd/%d", fd);
  long length = kernel(SYS_readlink, link, path, PATH_MAX - 1);
  path[length > 0 ? length : 0] = '\0';
  return path[0] == '/';
}

static void place_input(const char *path) {
  char folder_path[PATH_MAX];
  size_t length = text_format(folder_path, sizeof folder_path, "%s", path);
  while (length && path[length - 1] != '/') length--;
  folder_path[length] = '\0';
  struct inode *folder = inode_at(folder_path);
  if (!folder || !inode_is_folder(folder)) bail(WHY_FILE, "cannot reach the folder of %s", path);
  inode_make_input(folder);
  entry_place_input(folder, path + length);
}

static void adopt_input(const struct vfs_setup *setup) {
  char path[PATH_MAX];
  if (setup->input_path)
    place_input(setup->input_path);
  else if (setup->input_is_stdin && real_path_of(STDIN_FILENO, path))
    place_input(path);
  else if (setup->input_is_stdin)
    bail(WHY_FILE, "standard input is not a file");
}

static struct file *find_twin(int fd) {
  for (int other = 0; (size_t)other < descriptors.capacity; other++)
    if (descriptor_find(other) &&
        kernel(SYS_kcmp, identity.process, identity.process, KCMP_FILE, fd, other) == 0)
      return descriptor_find(other);
  return NULL;
}

// NULL unless the file is one that the VFS could have opened itself, and that nobody outside sees.
static const struct file_kind *virtual_kind(const struct inode *inode, int flags) {
  if (flags & O_PATH || inode->mount->is_live) return NULL;
  if (inode_is_folder(inode)) return &folder_kind;
  if (inode_is_regular(inode) && (flags & O_ACCMODE) == O_RDONLY) return &regular_kind;
  return device_kind(&inode->st);
}

static struct file *adopt_file(int fd, int flags) {
  struct stat st = {0};
  char path[PATH_MAX];
  kernel(SYS_fstat, fd, &st);
  bool is_log = S_ISREG(st.st_mode) && (flags & O_ACCMODE) != O_RDONLY;
  if (is_log) disk_exclude(&st);
  struct inode *inode = !is_log && real_path_of(fd, path) ? inode_at(path) : NULL;
  bool is_same = inode && inode->st.st_ino == st.st_ino && inode->st.st_dev == st.st_dev;
  const struct file_kind *kind = is_same ? virtual_kind(inode, flags) : NULL;
  if (!kind) {
    struct file *file = file_new(&outside_kind, NULL, flags);
    file->real_fd = fd;
    return file;
  }
  struct file *file = file_new(kind, inode, flags);
  if (kind == &regular_kind) file->offset = kernel(SYS_lseek, fd, 0, SEEK_CUR);
  return file;
}

static void adopt_descriptor(int fd) {
  struct file *file = find_twin(fd);
  if (!file) file = adopt_file(fd, (int)kernel(SYS_fcntl, fd, F_GETFL));
  descriptor_install(fd, file, kernel(SYS_fcntl, fd, F_GETFD) == FD_CLOEXEC);
}

static void adopt_descriptors(const struct vfs_setup *setup) {
  if (setup->input_is_stdin) {
    long flags = kernel(SYS_fcntl, STDIN_FILENO, F_GETFL);
    if (flags < 0) flags = O_RDWR | KERNEL_O_LARGEFILE;
    descriptor_install(STDIN_FILENO, file_new(&regular_kind, &input_inode, (int)flags), false);
  }
  long folder = kernel(SYS_open, "/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) bail(WHY_SYSTEM, "cannot list /proc/self/fd (errno %ld)", -folder);
  _Alignas(struct dirent64) char records[PAGE_BYTES] = {0};
  for (long bytes; (bytes = kernel(SYS_getdents64, folder, records, sizeof records)) > 0;) {
    for (long at = 0; at < bytes; at += ((struct dirent64 *)(records + at))->d_reclen) {
      const char *name = ((struct dirent64 *)(records + at))->d_name;
      long fd = *name == '.' ? folder : (long)text_parse(&name, 10);
      if (fd != folder && fd < setup->first_private_fd && !descriptor_find(fd))
        adopt_descriptor((int)fd);
    }
  }
  kernel(SYS_close, folder);
}

static long start(const struct call *call) {
  const struct vfs_setup *setup = (const struct vfs_setup *)call->arg[0];
  disk_start(setup->first_private_fd);
  access_start();
  struct rlimit limit = {0};
  kernel(SYS_getrlimit, RLIMIT_NOFILE, &limit);
  descriptors.limit = limit.rlim_cur;
  tree.root = disk_load("/");
  char path[PATH_MAX] = "";
  if (kernel(SYS_getcwd, path, sizeof path) < 0 || path[0] != '/' || !(tree.cwd = inode_at(path)))
    bail(WHY_FILE, "the working directory cannot be reached from the root");
  adopt_input(setup);
  revalidate_start(setup->output_path ? inode_at(setup->output_path) : NULL);
  adopt_descriptors(setup);
  return 0;
}

const char *vfs_start(const struct vfs_setup *setup) {
  return outcome_of(start, &(struct call){.arg = {(long)setup}}) ? vfs_bail_reason() : NULL;
}
