#include "replay/stack.h"

#include <elfutils/libdwfl.h>
#include <inttypes.h>

enum { MOST_FRAMES = 128 };

struct walk {
  Dwfl *modules;
  FILE *stream;
  int count;
};

// Unwinding needs only the loaded files, and the standard search may ask a server.
static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *file, const char *link, GElf_Word sum, char **found) {
  (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)sum, (void)found;
  return -1;
}

static int print_frame(Dwfl_Frame *frame, void *context) {
  struct walk *walk = context;
  Dwarf_Addr pc, bias;
  bool is_interrupted;
  if (!dwfl_frame_pc(frame, &pc, &is_interrupted)) return DWARF_CB_ABORT;
  if (!is_interrupted) pc--;  // Inside the call.
  fprintf(walk->stream, "    #%d 0x%" PRIx64 "  ", walk->count, pc);
  Dwfl_Module *module = dwfl_addrmodule(walk->modules, pc);
  if (module && dwfl_module_getelf(module, &bias))
    fprintf(walk->stream, "(%s+0x%" PRIx64 ")\n",
            dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL), pc - bias);
  else
    fputs("(<unknown module>)\n", walk->stream);
  return ++walk->count < MOST_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

void stack_print(FILE *stream, pid_t thread, bool is_stopped) {
  static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                           .find_debuginfo = find_no_debug_file};
  struct walk walk = {.modules = dwfl_begin(&callbacks), .stream = stream};
  if (!walk.modules) return;
  if (dwfl_linux_proc_report(walk.modules, thread) == 0 &&
      dwfl_report_end(walk.modules, NULL, NULL) == 0 &&
      dwfl_linux_proc_attach(walk.modules, thread, is_stopped) == 0)
    dwfl_getthread_frames(walk.modules, thread, print_frame, &walk);
  dwfl_end(walk.modules);
}
