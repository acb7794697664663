#include "files/inherit.h"

#include <dirent.h>
#include <linux/kcmp.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/text.h"
#include "files/device.h"
#include "files/folder.h"
#include "files/outside.h"
#include "files/regular.h"
#include "tree/access.h"
#include "tree/disk.h"
#include "tree/mount.h"
#include "tree/path.h"

enum { KCMP_EQUAL, KCMP_BELOW };

// One descriptor of each open file: a search tree in the order that kcmp gives them.
struct known {
  struct known *below, *above;
  int fd;
  dev_t device;
  ino_t number;
};

static struct known *known_files;
static struct file *standard_input;

bool inherit_real_path(int fd, char path[PATH_MAX]) {
  char link[32];
  text_format(link, sizeof link, "/proc/self/fd/%d", fd);
  long length = kernel(SYS_readlink, link, path, PATH_MAX - 1);
  path[length > 0 ? length : 0] = '\0';
  return path[0] == '/';
}

// Duplicates share their flags. Changing O_NONBLOCK for an instant could harm others who use a pipe
// or a terminal, but their descriptors have no offset to share.
static bool share_flags(int fd, int other, const struct stat *st) {
  long flags = kernel(SYS_fcntl, fd, F_GETFL);
  if (flags != kernel(SYS_fcntl, other, F_GETFL)) return false;
  if (!S_ISREG(st->st_mode) && !S_ISDIR(st->st_mode) && !device_kind(st)) return true;
  kernel(SYS_fcntl, fd, F_SETFL, flags ^ O_NONBLOCK);
  bool is_shared = flags != kernel(SYS_fcntl, other, F_GETFL);
  kernel(SYS_fcntl, fd, F_SETFL, flags);
  return is_shared;
}

// The open file that `fd` shares with an earlier descriptor, or NULL. Sandboxes often deny kcmp.
static struct file *find_twin(int fd, const struct stat *st) {
  struct known **link = &known_files;
  while (*link) {
    const struct known *other = *link;
    long order =
        kernel(SYS_kcmp, real_identity.process, real_identity.process, KCMP_FILE, fd, other->fd);
    if (order < 0 && other->device == st->st_dev && other->number == st->st_ino &&
        share_flags(fd, other->fd, st))
      order = KCMP_EQUAL;
    if (order == KCMP_EQUAL) return descriptor_find(other->fd);
    bool is_below = order < 0 ? bytes_hash(&st->st_ino, sizeof(ino_t)) <
                                    bytes_hash(&other->number, sizeof(ino_t))
                              : order == KCMP_BELOW;
    link = is_below ? &(*link)->below : &(*link)->above;
  }
  *link = kept_allocate(sizeof **link);
  **link = (struct known){.fd = fd, .device = st->st_dev, .number = st->st_ino};
  return NULL;
}

// NULL unless the file is one that the VFS could have opened itself, and that nobody outside sees.
static const struct file_kind *virtual_kind(const struct inode *inode, int flags) {
  if (flags & O_PATH || inode->mount->is_live) return NULL;
  if (inode_is_folder(inode)) return &folder_kind;
  if (inode_is_regular(inode) && (flags & O_ACCMODE) == O_RDONLY) return &regular_kind;
  return device_kind(&inode->st);
}

static struct file *adopt_file(int fd, const struct stat *st) {
  int flags = (int)kernel(SYS_fcntl, fd, F_GETFL);
  char path[PATH_MAX];
  bool is_log = S_ISREG(st->st_mode) && (flags & O_ACCMODE) != O_RDONLY;
  if (is_log) disk_exclude(st);
  struct inode *inode = !is_log && inherit_real_path(fd, path) ? path_try(path) : NULL;
  bool is_same = inode && inode->st.st_ino == st->st_ino && inode->st.st_dev == st->st_dev;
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

static struct file *adopt_input(void) {
  long flags = kernel(SYS_fcntl, STDIN_FILENO, F_GETFL);
  return file_new(&regular_kind, &input_inode,
                  flags < 0 ? O_RDWR | KERNEL_O_LARGEFILE : (int)flags);
}

static void adopt_descriptor(int fd, bool is_input) {
  struct stat st = {0};
  kernel(SYS_fstat, fd, &st);
  struct file *file = find_twin(fd, &st);
  if (is_input) file = standard_input = adopt_input();
  if (!file) file = adopt_file(fd, &st);
  descriptor_install(fd, file, kernel(SYS_fcntl, fd, F_GETFD) == FD_CLOEXEC);
}

void inherit_descriptors(const struct vfs_setup *setup) {
  if (setup->input_is_stdin) adopt_descriptor(STDIN_FILENO, true);
  long folder = kernel(SYS_open, "/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) bail(WHY_SYSTEM, "cannot list /proc/self/fd (errno %ld)", -folder);
  _Alignas(struct dirent64) char records[PAGE_BYTES] = {0};
  for (long bytes; (bytes = kernel(SYS_getdents64, folder, records, sizeof records)) > 0;) {
    for (long at = 0; at < bytes; at += ((struct dirent64 *)(records + at))->d_reclen) {
      const char *name = ((struct dirent64 *)(records + at))->d_name;
      long fd = *name == '.' ? folder : (long)text_parse(&name, 10);
      if (fd != folder && fd < setup->first_private_fd && !descriptor_find(fd))
        adopt_descriptor((int)fd, false);
    }
  }
  kernel(SYS_close, folder);
}

void inherit_pass_fork(void) {
  if (standard_input) standard_input->offset = 0;
}
