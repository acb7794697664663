#include "rewind/os/modules.h"

#include <link.h>

#include "base/syscall.h"
#include "base/text.h"

// The linker defines both.
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char _end[] __attribute__((visibility("hidden")));

static struct control_status *published;

struct range modules_own_range(void) {
  return (struct range){(uintptr_t)__ehdr_start, round_up((uintptr_t)_end, PAGE_BYTES)};
}

static struct range loaded_range(const struct dl_phdr_info *info) {
  struct range range = {UINTPTR_MAX, 0};
  for (int i = 0; i < info->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
    if (segment->p_type != PT_LOAD) continue;
    uintptr_t start = info->dlpi_addr + segment->p_vaddr;
    range.start = min_size(range.start, round_down(start, PAGE_BYTES));
    range.end = max_size(range.end, round_up(start + segment->p_memsz, PAGE_BYTES));
  }
  return range;
}

static int publish(struct dl_phdr_info *info, size_t info_bytes, void *context) {
  (void)info_bytes;
  uint32_t *count = context;
  struct range range = loaded_range(info);
  bool is_vdso = string_after(info->dlpi_name, "linux-vdso") != NULL;
  if (is_vdso || range_overlaps(range, modules_own_range())) return 0;
  struct control_module *module = &published->modules[(*count)++];
  *module = (struct control_module){.bias = info->dlpi_addr, range.start, range.end};
  if (info->dlpi_name[0]) {
    text_format(module->path, sizeof module->path, "%s", info->dlpi_name);
  } else {
    raw_syscall(SYS_readlink, "/proc/self/exe", module->path, sizeof module->path - 1);
  }
  return *count == CONTROL_MODULES;
}

void modules_publish(struct control_status *status) {
  uint32_t count = 0;
  published = status;
  dl_iterate_phdr(publish, &count);
  published->module_count = count;
}

const struct control_module *modules_at(size_t index) {
  return index < published->module_count ? &published->modules[index] : NULL;
}

struct range modules_range_at(uintptr_t address) {
  for (uint32_t i = 0; i < published->module_count; i++) {
    const struct control_module *module = &published->modules[i];
    struct range range = {module->start, module->end};
    if (range_has(range, address)) return range;
  }
  return (struct range){0, 0};
}
