#include "rewind/gate/patches.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/syscall.h"
#include "base/text.h"
#include "rewind/gate/switch.h"
#include "rewind/os/maps.h"
#include "rewind/os/modules.h"
#include "rewind/os/os.h"
#include "rewind/os/zone.h"
#include "rewind/run/run.h"
#include "sites.h"

#define FINDER_NAME "find-sites"
enum { MOST_SITES = 2 * SITE_SLOTS };

static struct site *sites;
static size_t site_count;

// The name that we were preloaded under need not be in our own folder.
static void note_finder_path(const struct mapping *mapping, void *path) {
  if (mapping->range.start != modules_own_range().start) return;
  size_t folder = string_length(mapping->name);
  while (folder > 0 && mapping->name[folder - 1] != '/') folder--;
  text_format(path, PATH_MAX, "%.*s" FINDER_NAME, (int)folder, mapping->name);
}

static noreturn void become_finder(int output) {
  char path[PATH_MAX] = "";
  const char *arguments[CONTROL_MODULES + 2] = {path}, *no_environment[] = {NULL};
  maps_visit(note_finder_path, path);
  for (size_t i = 0; modules_at(i); i++) arguments[i + 1] = modules_at(i)->path;
  raw_syscall(SYS_dup2, output, STDOUT_FILENO);
  raw_syscall(SYS_fcntl, STDOUT_FILENO, F_SETFD, 0);
  raw_syscall(SYS_execve, path, arguments, no_environment);
  os_exit(1);
}

static void find_sites(void) {
  int ends[2] = {-1, -1};
  sites = zone_map(MOST_SITES * sizeof *sites);
  if (!sites || raw_syscall(SYS_pipe2, ends, O_CLOEXEC) < 0) return;
  long finder = raw_syscall(SYS_clone, SIGCHLD);
  if (finder == 0) become_finder(ends[1]);
  raw_syscall(SYS_close, ends[1]);
  site_count = os_read(ends[0], sites, MOST_SITES * sizeof *sites) / sizeof *sites;
  raw_syscall(SYS_close, ends[0]);
  while (finder > 0 && raw_syscall(SYS_wait4, finder) == -EINTR) continue;
}

struct batch {
  const struct site *first, *last;  // The sites of one module.
  uintptr_t bias;
  struct range code;
  struct range mapping;  // Protected as a whole, so that it stays in one piece.
};

static struct batch batch_from(const struct site *first) {
  struct batch batch = {first, first, modules_at(first->module)->bias, {0, 0}, {0, 0}};
  while (batch.last + 1 < sites + site_count && batch.last[1].module == first->module) batch.last++;
  batch.code.start = round_down(batch.bias + first->function, PAGE_BYTES);
  batch.code.end =
      round_up(batch.bias + batch.last->function + batch.last->function_bytes, PAGE_BYTES);
  return batch;
}

static void note_if_code(const struct mapping *mapping, void *context) {
  struct batch *batch = context;
  bool holds_code =
      range_has(mapping->range, batch->code.start) && mapping->range.end >= batch->code.end;
  if (holds_code && mapping->protection == (PROT_READ | PROT_EXEC)) batch->mapping = mapping->range;
}

// The file may have been replaced since it was loaded.
static bool is_as_decoded(struct batch *batch) {
  if (!maps_visit(note_if_code, batch) || range_is_empty(batch->mapping)) return false;
  for (const struct site *site = batch->first; site <= batch->last; site++) {
    const void *code = (const void *)(batch->bias + site->function);
    bool is_new = site == batch->first || site->function != site[-1].function;
    if (is_new && bytes_hash(code, site->function_bytes) != site->function_hash) return false;
  }
  return true;
}

static bool place_stubs(const struct batch *batch, void (*gate)(void)) {
  if (batch->bias < 2 * SITE_AREA_DISTANCE) return false;
  uint8_t *area = (uint8_t *)(batch->bias + site_slot_address(0));
  size_t bytes = (batch->last->slot + 1UL) * SITE_SLOT_BYTES;
  if (syscall_failed(raw_syscall(SYS_mmap, area, bytes, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0)))
    return false;
  bytes_copy(area, &gate, sizeof gate);
  for (const struct site *site = batch->first; site <= batch->last; site++)
    bytes_copy(area + (size_t)site->slot * SITE_SLOT_BYTES, site->stub, sizeof site->stub);
  return raw_syscall(SYS_mprotect, area, bytes, PROT_READ | PROT_EXEC) == 0;
}

static bool place_jumps(const struct batch *batch) {
  size_t bytes = range_bytes(batch->mapping);
  if (raw_syscall(SYS_mprotect, batch->mapping.start, bytes, PROT_READ | PROT_WRITE | PROT_EXEC) <
      0)
    return false;
  for (const struct site *site = batch->first; site <= batch->last; site++)
    bytes_copy((void *)(batch->bias + site->address), site->jump, sizeof site->jump);
  raw_syscall(SYS_mprotect, batch->mapping.start, bytes, PROT_READ | PROT_EXEC);
  return true;
}

void patches_apply(void) {
  static bool is_done;
  if (is_done) return;
  is_done = true;
  find_sites();
  run.seen->patched_sites = 0;
  for (const struct site *next = sites; next < sites + site_count;) {
    struct batch batch = batch_from(next);
    next = batch.last + 1;
    if (is_as_decoded(&batch) && place_stubs(&batch, gate_entry) && place_jumps(&batch))
      run.seen->patched_sites += next - batch.first;
  }
  if (sites) zone_unmap(sites, MOST_SITES * sizeof *sites);
}

bool patches_have_stubs_at(uintptr_t address) {
  for (size_t i = 0; modules_at(i); i++)
    if (address == modules_at(i)->bias + site_slot_address(0)) return true;
  return false;
}
