#include "files/mapping.h"

#include <sys/mman.h>
#include <sys/statvfs.h>

#include "files/backing.h"
#include "files/device.h"

#include "files/regular.h"
#include "tree/disk.h"
#include "tree/entry.h"
#include "tree/mount.h"
#include "tree/profile.h"

// A mapping of the real file would not show what the run writes later.
static bool is_likely_to_change(const struct inode *inode) {
  if (inode->content.is_mapped_from_disk) return false;
  return entry_is_written(inode->name) ||
         (!is_past_checkpoint && profile_says_written(inode->disk->path));
}

long mapping_descriptor(const struct call *call) {
  struct file *file = file_at(call->arg[0]);
  long protection = call->arg[1];
  bool is_shared = (call->arg[2] & MAP_TYPE) != MAP_PRIVATE;
  struct inode *inode = file_inode(file);
  if (!file->can_read || (is_shared && protection & PROT_WRITE && !file->can_write)) return -EACCES;
  if (protection & PROT_EXEC && inode->mount->info.f_flags & ST_NOEXEC) return -EPERM;
  if (file->kind == &zero_kind && !is_shared) return disk_descriptor(inode->disk);
  if (file->kind == &zero_kind || file->real_fd >= 0) bail(WHY_DEVICE, "the run maps a device");
  if (inode->mount->is_live) bail(WHY_FILE, "the run maps a file of the kernel's");
  if (file->kind != &regular_kind) return -ENODEV;
  inode_claim(inode);
  bool may_write = is_shared && file->can_write;
  if (may_write && inode->content.seals & (F_SEAL_WRITE | F_SEAL_FUTURE_WRITE)) {
    if (protection & PROT_WRITE) return -EPERM;
    may_write = false;
  }
  inode_mark_read(inode, file->flags);
  file_touch(file);
  file->was_mapped = true;
  if (!may_write && regular_is_as_on_disk(inode) && !is_likely_to_change(inode)) {
    disk_note_read(inode->disk);
    int fd = disk_descriptor(inode->disk);
    inode_touch(inode);
    inode->content.is_mapped_from_disk = true;
    return fd;
  }
  if (inode->content.is_mapped_from_disk)
    bail(WHY_MAPPING, "the run maps a mapped file for writing");
  // A mutator may use the file as shared memory, and its stores would never reach the snapshot.
  if (tree.has_mutator && is_shared && !is_past_checkpoint && inode->st.st_nlink)
    bail(WHY_OUTSIDE, "a mutator may share a file that start-up maps");
  if (!inode->content.backing) backing_attach(inode);
  if (may_write) {
    inode_touch(inode);
    inode->content.is_mapped_for_writing = true;
  }
  return backing_lend(inode->content.backing, is_shared, may_write);
}
