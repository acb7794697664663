// In a mount namespace of our own, the file's folder is covered by a tmpfs that holds the input and
// a bind mount of every other entry. A mount on the file alone would not do: the file need not
// exist, the target may rename or remove it, and a running engine unlinks it, which unmounts it.
#include "replay/private_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/string_list.h"

static const char *wanted_path;

static void require(bool has_worked, const char *step) {
  if (has_worked) return;
  message_error("the target reads '%s', and cannot be given a private file there: %s: %s",
                wanted_path, step, strerror(errno));
  fail_with_hint("allow user namespaces, or give a command with @@ after --");
}

static void write_setting(const char *path, const char *text) {
  int fd = open(path, O_WRONLY | O_CLOEXEC);
  require(fd >= 0 && write(fd, text, strlen(text)) >= 0, path);
  close(fd);
}

static void keep_id(const char *map_path, unsigned id) {
  char line[32];
  snprintf(line, sizeof line, "%u %u 1", id, id);
  write_setting(map_path, line);
}

static void enter_namespace(void) {
  uid_t user = geteuid();
  gid_t group = getegid();
  if (unshare(CLONE_NEWNS) != 0) {
    require(unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0, "unshare");
    write_setting("/proc/self/setgroups", "deny");
    keep_id("/proc/self/uid_map", user);
    keep_id("/proc/self/gid_map", group);
  }
  require(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0, "making mounts private");
}

// Repeats the entry at `path` as `name` in the working directory. It may vanish meanwhile.
static void mirror_entry(const char *path, const char *name) {
  struct stat status;
  if (lstat(path, &status) != 0) return;
  if (S_ISLNK(status.st_mode)) {
    char text[PATH_MAX] = "";
    if (readlink(path, text, sizeof text - 1) > 0) require(symlink(text, name) == 0, path);
    return;
  }
  require((S_ISDIR(status.st_mode) ? mkdir(name, 0700) : mknod(name, S_IFREG, 0)) == 0, path);
  require(mount(path, name, NULL, MS_BIND | MS_REC, NULL) == 0 || errno == ENOENT, path);
}

static void mirror_folder(const char *folder, const char *left_out) {
  DIR *listing = opendir(folder);
  require(listing, folder);
  for (const struct dirent *entry; (entry = readdir(listing));) {
    const char *name = entry->d_name;
    if (equals(name, ".") || equals(name, "..") || equals(name, left_out)) continue;
    char *path = checked_format("%s/%s", folder, name);
    mirror_entry(path, name);
    free(path);
  }
  struct stat status;
  require(fstat(dirfd(listing), &status) == 0 && chmod(".", status.st_mode & ALLPERMS) == 0,
          folder);
  closedir(listing);
}

static void copy_file(const char *from, const char *to) {
  int source = open(from, O_RDONLY | O_CLOEXEC);
  require(source >= 0, from);
  int destination = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  require(destination >= 0, to);
  ssize_t bytes;
  while ((bytes = sendfile(destination, source, NULL, INT_MAX)) > 0) continue;
  require(bytes == 0, to);
  close(source);
  close(destination);
}

void private_file_place(const char *path, const char *copy) {
  wanted_path = path;
  char *parts = checked_strdup(path), *cover = checked_format("%s.folder", copy);
  const char *name = strrchr(path, '/') + 1, *folder = dirname(parts);
  enter_namespace();
  require(mkdir(cover, 0700) == 0 || errno == EEXIST, cover);
  require(mount("tmpfs", cover, "tmpfs", 0, NULL) == 0 && chdir(cover) == 0, "mounting a tmpfs");
  // The cover may lie below the folder, and must not be mirrored into itself.
  require(mount(NULL, ".", NULL, MS_UNBINDABLE, NULL) == 0, cover);
  copy_file(copy, name);
  mirror_folder(folder, name);
  // Paths start below whatever is mounted on the root folder.
  require((equals(folder, "/") ? chroot(".") : mount(".", folder, NULL, MS_MOVE, NULL)) == 0,
          folder);
  free(cover);
  free(parts);
}
