#include "rewind/run/scene_copy.h"

#include <sys/mman.h>
#include <sys/socket.h>

#include "base/syscall.h"
#include "base/text.h"
#include "rewind/os/maps.h"
#include "rewind/os/modules.h"
#include "rewind/run/run.h"
#include "vfs/host.h"

struct subject {
  uint8_t kind, argument;
};

#define PATH(name, index) [SYS_##name] = {SUBJECT_PATH, index}
// The length of an address is the next argument.
#define ADDRESS(name, index) [SYS_##name] = {SUBJECT_ADDRESS, index}

static const struct subject SUBJECTS[CONTROL_SYSCALLS] = {
    PATH(open, 0),       PATH(creat, 0),
    PATH(stat, 0),       PATH(lstat, 0),
    PATH(access, 0),     PATH(execve, 0),
    PATH(unlink, 0),     PATH(rename, 0),
    PATH(mkdir, 0),      PATH(rmdir, 0),
    PATH(link, 0),       PATH(readlink, 0),
    PATH(chmod, 0),      PATH(chown, 0),
    PATH(truncate, 0),   PATH(chdir, 0),
    PATH(chroot, 0),     PATH(mknod, 0),
    PATH(statfs, 0),     PATH(getxattr, 0),
    PATH(lgetxattr, 0),  PATH(setxattr, 0),
    PATH(symlink, 1),    PATH(mount, 1),
    PATH(openat, 1),     PATH(openat2, 1),
    PATH(newfstatat, 1), PATH(statx, 1),
    PATH(faccessat, 1),  PATH(faccessat2, 1),
    PATH(execveat, 1),   PATH(unlinkat, 1),
    PATH(renameat, 1),   PATH(renameat2, 1),
    PATH(mkdirat, 1),    PATH(linkat, 1),
    PATH(readlinkat, 1), PATH(fchmodat, 1),
    PATH(fchownat, 1),   PATH(mknodat, 1),
    PATH(utimensat, 1),  PATH(inotify_add_watch, 1),
    ADDRESS(connect, 1), ADDRESS(bind, 1),
    ADDRESS(sendto, 4),  [SYS_clone3] = {SUBJECT_CLONE_ARGUMENTS, 0},
};

static size_t copy_what_is_readable(void *to, uint64_t from, size_t bytes) {
  return from ? bytes - host_copy(to, (const void *)from, bytes) : 0;
}

static void copy_call(struct scene *scene, long number) {
  const struct frame *f = &target_frame;
  const uint64_t arguments[] = {f->rdi, f->rsi, f->rdx, f->r10, f->r8, f->r9};
  bytes_copy(scene->arguments, arguments, sizeof arguments);
  scene->syscall = (int32_t)number;
  struct subject subject = {SUBJECT_NONE, 0};
  if ((size_t)number < COUNT_OF(SUBJECTS)) subject = SUBJECTS[number];
  size_t bytes = subject.kind == SUBJECT_NONE ? 0 : sizeof scene->subject;
  if (subject.kind == SUBJECT_ADDRESS)
    bytes = min_size((socklen_t)arguments[subject.argument + 1], bytes);
  scene->subject_kind = subject.kind;
  scene->subject_bytes = copy_what_is_readable(scene->subject, arguments[subject.argument], bytes);
}

static void copy_stack(struct scene *scene, long number) {
  const struct frame *f = &target_frame;
  // A call that is to be repeated has the gate in rip. Like the kernel, it keeps its place in rcx.
  uint64_t rip = number < 0 ? f->rip : f->rcx, rsp = f->rsp;
  // What stands in for the vDSO has no frame, and is none of the target's code.
  if (range_has(modules_own_range(), rip)) rsp += copy_what_is_readable(&rip, rsp, sizeof rip);
  // Back into the call's own instruction, whose line and function may differ from the next one's.
  if (number >= 0) rip--;
  const uint64_t registers[SCENE_REGISTERS] = {f->rax, f->rdx, f->rcx, f->rbx, f->rsi, f->rdi,
                                               f->rbp, rsp,    f->r8,  f->r9,  f->r10, f->r11,
                                               f->r12, f->r13, f->r14, f->r15, rip};
  bytes_copy(scene->registers, registers, sizeof registers);
  scene->stack_words =
      copy_what_is_readable(scene->stack, rsp, sizeof scene->stack) / sizeof *scene->stack;
}

static bool points_into(const struct scene *scene, struct range range) {
  for (size_t i = 0; i < min_size(scene->stack_words, SCENE_STACK_WORDS); i++)
    if (range_has(range, scene->stack[i])) return true;
  return range_has(range, scene->registers[SCENE_RIP]);
}

struct module_search {
  struct scene *scene;
  uint32_t count;
  uint64_t inode, start;  // Of the file whose mappings are being visited.
  bool is_noted;
};

static void note_module(const struct mapping *mapping, void *context) {
  struct module_search *search = context;
  if (mapping->inode != search->inode)
    *search = (struct module_search){search->scene, search->count, mapping->inode,
                                     mapping->range.start, false};
  bool is_code = mapping->inode && mapping->protection & PROT_EXEC;
  if (!is_code || search->is_noted || search->count == SCENE_MODULES ||
      !points_into(search->scene, mapping->range))
    return;
  struct scene_module *module = &search->scene->modules[search->count++];
  module->start = search->start;
  text_format(module->path, sizeof module->path, "%s", mapping->name);
  search->is_noted = true;
}

void scene_copy(struct scene *scene, long number) {
  struct module_search search = {.scene = scene};
  scene->serial = 0;
  copy_call(scene, number);
  copy_stack(scene, number);
  maps_visit(note_module, &search);
  scene->module_count = search.count;
  scene->serial = ++run.seen->scenes_copied;
}
