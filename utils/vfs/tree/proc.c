#include "tree/proc.h"

#include <linux/magic.h>

#include "base/bytes.h"
#include "base/text.h"
#include "files/file.h"
#include "tree/access.h"
#include "tree/mount.h"
#include "tree/path.h"

enum { PROC_ROOT_NUMBER = 1, FD_LINK_BYTES = 64 };

// These read the same in a worker as in a fresh process, or the VFS makes them.
static const char *const faithful_names[] = {
    "auxv",   "cgroup",    "cmdline", "comm",    "cpuset",        "exe",
    "fd",     "gid_map",   "uid_map", "root",    "oom_score_adj", "loginuid",
    "mounts", "mountinfo", "net",     "environ", "maps",
};

// Parses a name as /proc does: digits, without a leading zero. Otherwise returns -1.
static long number_of(const char *name) {
  const char *end = name;
  uint64_t number = text_parse(&end, 10);
  return *end || (name[0] == '0' && name[1]) || number > INT32_MAX ? -1 : (long)number;
}

static bool is_proc_root(const struct inode *folder) {
  return folder->mount->info.f_type == PROC_SUPER_MAGIC && folder->st.st_ino == PROC_ROOT_NUMBER;
}

static bool is_process_folder(const struct inode *folder) {
  return folder->name && is_proc_root(folder->name->folder) && number_of(folder->name->name) >= 0;
}

bool proc_is_own(const struct inode *inode, const char *name) {
  return inode->name && is_process_folder(inode->name->folder) &&
         string_equal(inode->name->name, name);
}

static struct entry *jump_entry(struct inode *folder, const char *name, struct inode *target,
                                mode_t permissions) {
  struct entry *entry = entry_new_hidden(folder, name);
  if (!target) return entry;
  entry->inode = inode_new(folder->mount, S_IFLNK | permissions);
  entry->inode->link.jump = target;
  return entry;
}

static struct entry *descriptor_entry(struct inode *folder, const char *name) {
  const struct file *file = descriptor_find(number_of(name));
  if (!file) return jump_entry(folder, name, NULL, 0);
  mode_t permissions = (file->can_read ? 0500 : 0) | (file->can_write ? 0300 : 0);
  struct entry *entry = jump_entry(folder, name, file_inode(file), permissions);
  entry->inode->st.st_size = FD_LINK_BYTES;
  return entry;
}

// In a fresh run the target's pid is an earlier worker's.
static struct entry *process_entry(struct inode *root, const char *name) {
  long process = number_of(name);
  if (process >= 0 && process != identity.process)
    bail(WHY_PROCESS, "the run looks at another process");
  if (identity.process == real_identity.process) return NULL;
  enum { NUMBER_BYTES = sizeof "2147483647" };
  if (process >= 0) {
    char real[NUMBER_BYTES];
    return entry_lookup(root, real, text_format(real, sizeof real, "%d", real_identity.process),
                        false);
  }
  if (string_equal(name, "thread-self"))
    bail(WHY_SELF_VIEW, "/proc/thread-self would describe the worker");
  if (!string_equal(name, "self")) return NULL;
  char *text = kept_allocate(NUMBER_BYTES);
  text_format(text, NUMBER_BYTES, "%d", identity.process);
  struct entry *entry = entry_new_hidden(root, name);
  entry->inode = inode_new(root->mount, S_IFLNK | ACCESSPERMS);
  entry->inode->link.text = text;
  return entry;
}

static struct entry *made_up_entry(struct inode *folder, const char *name, mode_t mode) {
  struct entry *entry = entry_new_hidden(folder, name);
  entry->inode = inode_new(folder->mount, mode);
  entry->inode->name = entry;
  return entry;
}

static struct entry *task_folder_entry(struct inode *folder, const char *name) {
  struct entry *entry = made_up_entry(folder, name, S_IFDIR | 0555);
  entry->inode->st.st_nlink = 2;
  for (int id = 0; (id = host_next_thread(id));) entry->inode->st.st_nlink++;
  return entry;
}

int proc_thread_of(const struct inode *inode) {
  const struct entry *name = inode->name;
  return name && proc_is_own(name->folder, "task") ? (int)number_of(name->name) : 0;
}

// The kernel knows only one of the target's threads, and under another id.
static struct entry *thread_entry(struct inode *folder, const char *name) {
  if (proc_thread_of(folder)) {
    if (string_equal(name, "comm")) return made_up_entry(folder, name, S_IFREG | 0644);
    bail(WHY_SELF_VIEW, "/proc/self/task would not show a thread's %s", name);
  }
  if (!proc_is_own(folder, "task")) return NULL;
  return host_thread_name((int)number_of(name)) ? made_up_entry(folder, name, S_IFDIR | 0555)
                                                : entry_new_hidden(folder, name);
}

static bool would_miss_virtual_state(const struct inode *folder, const char *name) {
  static const char *const tables[] = {"tcp", "udp", "unix", "netlink", "sockstat"};
  if (is_proc_root(folder)) return string_equal(name, "locks");
  for (size_t i = 0; i < COUNT_OF(tables); i++)
    if (string_after(name, tables[i]) && proc_is_own(folder, "net")) return true;
  return false;
}

struct entry *proc_lookup(struct inode *folder, const char *name, size_t length) {
  char text[NAME_MAX + 1];
  text_format(text, sizeof text, "%.*s", (int)length, name);
  if (would_miss_virtual_state(folder, text))
    bail(WHY_SELF_VIEW, "/proc would not list the run's %s", text);
  if (is_proc_root(folder)) return process_entry(folder, text);
  if (is_process_folder(folder)) {
    if (tree.root != tree.real_root) bail(WHY_SELF_VIEW, "/proc/self would not show the new root");
    if (string_equal(text, "cwd")) return jump_entry(folder, text, tree.cwd, 0777);
    if (string_equal(text, "task")) return task_folder_entry(folder, text);
    // Constructors read the processors and memory nodes from it. See live_read.
    if (string_equal(text, "status") && vfs_phase == VFS_SET_UP) return NULL;
    for (size_t i = 0; i < COUNT_OF(faithful_names); i++)
      if (string_equal(text, faithful_names[i])) return NULL;
    bail(WHY_SELF_VIEW, "/proc/self/%s would describe the worker", text);
  }
  return proc_is_own(folder, "fd") ? descriptor_entry(folder, text) : thread_entry(folder, text);
}

size_t proc_link_text(char text[PATH_MAX], const struct inode *inode) {
  if (inode->label && (S_ISFIFO(inode->st.st_mode) || S_ISSOCK(inode->st.st_mode)))
    return text_format(text, PATH_MAX, "%s:[%lu]", inode->label, inode->st.st_ino);
  if (inode->label) return text_format(text, PATH_MAX, "%s", inode->label);
  if (inode->has_aliases) bail(WHY_FILE, "the run asks which of a file's names it opened");
  size_t length = path_spell(text, inode->name);
  if (path_is_current(inode)) return length;
  return length + text_format(text + length, PATH_MAX - length, " (deleted)");
}
