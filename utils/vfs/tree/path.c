#include "tree/path.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/bytes.h"
#include "core/user.h"
#include "core/words.h"
#include "files/file.h"
#include "tree/access.h"
#include "tree/mount.h"
#include "tree/proc.h"

enum { MOST_LINKS = 40, MEMO_SETS = 32, MEMO_WAYS = 4, MEMO_TEXT_BYTES = 208 };

struct walk {
  struct location at;
  unsigned links;
  bool is_lost;      // A folder on the way is missing.
  bool is_volatile;  // It passed something that may be different in the next run.
};

// A whole lookup in the tree as it was when the run began. Runs repeat the same few.
struct memo {
  const struct inode *start;
  struct location at;
  uint16_t length;
  uint8_t flags;
  bool is_lost;
  char text[MEMO_TEXT_BYTES];
};

static struct memo memos[MEMO_SETS][MEMO_WAYS];
static uint8_t next_ways[MEMO_SETS];

static void walk_text(struct walk *walk, struct inode *folder, const char *text, int flags);

static void step(struct walk *walk, struct inode *folder, const char *name, size_t length,
                 int flags) {
  if (name[0] == '.' && length == 1) {
    walk->at = (struct location){.inode = folder, .ending = ENDS_IN_DOT};
    return;
  }
  if (name[0] == '.' && name[1] == '.' && length == 2) {
    struct inode *parent = folder->name && folder != tree.root ? folder->name->folder : folder;
    walk->at = (struct location){.inode = parent, .ending = ENDS_IN_DOT_DOT};
    return;
  }
  struct entry *entry = folder->mount->is_live ? proc_lookup(folder, name, length) : NULL;
  if (!entry) entry = entry_lookup(folder, name, length, flags & PATH_CREATE);
  if (vfs_phase == VFS_START_UP && !(flags & PATH_BLIND)) entry_ask(entry);
  walk->is_volatile |= !entry->is_cached && !entry->is_early;
  walk->at = (struct location){.inode = entry->inode, .entry = entry};
  if (!entry->inode) entry_note_use(entry, CONTROL_FILE_MISSING);
}

static bool is_of_a_deleted_file(const char *text) {
  static const char mark[] = " (deleted)";
  size_t length = string_length(text);
  return length >= sizeof mark && string_equal(text + length - (sizeof mark - 1), mark);
}

// NOLINTNEXTLINE(misc-no-recursion): at most MOST_LINKS deep.
static void follow(struct walk *walk, struct inode *folder, int flags) {
  const struct inode *link = walk->at.inode;
  if (++walk->links > MOST_LINKS) fail(ELOOP);
  access_check_sticky_folder(folder, link);
  if (link->mount->is_live && !link->link.jump && is_of_a_deleted_file(link->link.text))
    bail(WHY_FILE, "only the kernel can follow a link to %s", link->link.text);
  if (link->link.jump)
    walk->at = (struct location){.inode = link->link.jump, .ending = ENDS_IN_DESCRIPTOR};
  else
    walk_text(walk, folder, link->link.text, flags | PATH_FOLLOW);
}

static const char *skip_slashes(const char *text) {
  while (*text == '/') text++;
  return text;
}

// NOLINTNEXTLINE(misc-no-recursion): at most MOST_LINKS deep.
static void walk_text(struct walk *walk, struct inode *folder, const char *text, int flags) {
  if (*text == '/') folder = tree.root;
  walk->at = (struct location){.inode = folder, .ending = ENDS_IN_ROOT};
  for (text = skip_slashes(text); *text; folder = walk->at.inode) {
    const char *name = text, *end = text;
    while (*end && *end != '/') end++;
    text = skip_slashes(end);
    bool is_last = !*text, has_slash = is_last && text != end;
    int step_flags = is_last ? flags : PATH_FOLLOW;
    if (has_slash && !(flags & PATH_AS_NAME)) step_flags |= PATH_FOLLOW;

    if (!inode_is_folder(folder)) fail(ENOTDIR);
    access_require(folder, X_OK);
    step(walk, folder, name, end - name, step_flags);
    // This is open with O_CREAT, which refuses such a name before it looks at it.
    if (has_slash && (flags & (PATH_CREATE | PATH_AS_NAME)) == PATH_CREATE && walk->at.entry)
      fail(EISDIR);
    if (step_flags & PATH_FOLLOW && walk->at.inode && S_ISLNK(walk->at.inode->st.st_mode))
      follow(walk, folder, step_flags);
    walk->at.has_slash |= has_slash;
    walk->is_lost |= !is_last && !walk->at.inode;
    if (walk->is_lost) return;
  }
}

// Keeps the result in `memo`, which may be NULL.
__attribute__((noinline)) static struct location walk_anew(struct inode *start, const char *text,
                                                           size_t length, int flags,
                                                           struct memo *memo) {
  struct walk walk = {0};
  walk_text(&walk, start, text, flags);
  if (memo && !walk.is_volatile) {
    memo->start = start;
    memo->at = walk.at;
    memo->length = length;
    memo->flags = flags;
    memo->is_lost = walk.is_lost;
    bytes_copy(memo->text, text, length);
  }
  if (walk.is_lost) fail(ENOENT);
  return walk.at;
}

static struct location locate(struct inode *start, const char *text, size_t length, int flags) {
  if (tree.is_changed || length > MEMO_TEXT_BYTES)
    return walk_anew(start, text, length, flags, NULL);
  size_t index = words_hash((uintptr_t)start + flags, text, length) % MEMO_SETS;
  struct memo *set = memos[index];
  for (const struct memo *memo = set; memo < set + MEMO_WAYS; memo++) {
    if (memo->start != start || memo->length != length || memo->flags != flags ||
        !words_equal(memo->text, text, length))
      continue;
    if (memo->is_lost) fail(ENOENT);
    return memo->at;
  }
  return walk_anew(start, text, length, flags, &set[next_ways[index]++ % MEMO_WAYS]);
}

struct location path_locate_text(int folder_fd, const char *text, size_t length, int flags) {
  if (!length && !(flags & PATH_EMPTY)) fail(ENOENT);
  struct inode *start = *text == '/' ? tree.root : tree.cwd;
  if (*text != '/' && folder_fd != AT_FDCWD) start = file_inode(file_or_path_at(folder_fd));
  if (!length) return (struct location){.inode = start, .ending = ENDS_IN_DESCRIPTOR};
  return locate(start, text, length, flags);
}

size_t path_read(char text[PATH_MAX], long path) {
  size_t length = user_read_string(text, path, PATH_MAX);
  if (length == PATH_MAX) fail(ENAMETOOLONG);
  return length;
}

struct location path_locate(int folder_fd, long path, int flags) {
  char text[PATH_MAX];
  if (!path && flags & PATH_EMPTY) bail(WHY_CALL, "kernels differ on a null path");
  size_t length = path_read(text, path);
  return path_locate_text(folder_fd, text, length, flags);
}

struct inode *path_existing(const struct location *location) {
  if (!location->inode) fail(ENOENT);
  if (location->has_slash && !inode_is_folder(location->inode)) fail(ENOTDIR);
  return location->inode;
}

struct inode *path_inode(int folder_fd, long path, int flags) {
  struct location location = path_locate(folder_fd, path, flags);
  return path_existing(&location);
}

int path_flags(long at_flags) {
  return (at_flags & AT_SYMLINK_NOFOLLOW ? 0 : PATH_FOLLOW) |
         (at_flags & AT_EMPTY_PATH ? PATH_EMPTY : 0);
}

bool path_is_within(const struct inode *folder, const struct inode *ancestor) {
  while (folder != ancestor && folder->name) folder = folder->name->folder;
  return folder == ancestor;
}

size_t path_spell(char text[PATH_MAX], const struct entry *entry) {
  const struct entry *top = tree.root->name;
  size_t length = 0;
  for (const struct entry *part = entry; part && part != top; part = part->folder->name)
    length += 1 + part->length;
  if (length >= PATH_MAX) bail(WHY_CALL, "a path is longer than PATH_MAX");
  text[0] = '/';
  size_t start = length;
  for (const struct entry *part = entry; part && part != top; part = part->folder->name) {
    start -= 1 + part->length;
    text[start] = '/';
    bytes_copy(text + start + 1, part->name, part->length);
  }
  length = max_size(length, 1);
  text[length] = '\0';
  return length;
}

void path_forget(void) {
  for (size_t i = 0; i < MEMO_SETS * MEMO_WAYS; i++)
    memos[i / MEMO_WAYS][i % MEMO_WAYS].start = NULL;
}

static long find_inode(const struct call *call) {
  return (long)path_inode(AT_FDCWD, call->arg[0], PATH_FOLLOW);
}

struct inode *path_try(const char *path) {
  long result = outcome_of_nested(find_inode, &(struct call){.arg = {(long)path}});
  return result > 0 ? (struct inode *)result : NULL;
}
