#include "fuzz/unwind.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "common/alloc.h"
#include "common/printable.h"

enum { MOST_FRAMES = 32, LONGEST_WORD = 512, ONLY_THREAD = 1 };

// NOLINTNEXTLINE(bugprone-reserved-identifier): libstdc++ declares it only for C++.
char *__cxa_demangle(const char *name, char *buffer, size_t *bytes, int *status);

struct walk {
  const struct scene *scene;
  const char *label;
  FILE *stream;
  Dwfl *modules;
  int frames;
};

struct place {
  const char *function, *module;
  const char *folder, *file;  // The compiler's working directory, and a path that may start there.
  int line;
};

// Only the last column may hold spaces.
static void write_column(FILE *stream, const char *text) {
  char safe[PRINTABLE_GROWTH * LONGEST_WORD + 1];
  for (const char *c = printable(*text ? text : "-", LONGEST_WORD, safe); *c; c++)
    if (*c == ' ')
      fputs("\\x20", stream);
    else
      fputc(*c, stream);
  fputs("  ", stream);
}

static void write_file(FILE *stream, struct place place) {
  char safe[PRINTABLE_GROWTH * LONGEST_WORD + 1];
  const char *file = place.file && *place.file ? place.file : "-";
  if (file == place.file && *file != '/' && place.folder && *place.folder == '/')
    fprintf(stream, "%s/", printable(place.folder, LONGEST_WORD, safe));
  fprintf(stream, "%s\n", printable(file, LONGEST_WORD, safe));
}

static void write_place(const struct walk *walk, struct place place) {
  char *name = checked_format("%.*s", (int)strcspn(place.function, "@"), place.function);
  // A plain name such as `f` would be read as a type.
  char *demangled = strncmp(name, "_Z", 2) == 0 ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
  fprintf(walk->stream, "%-8s  ", walk->label);
  write_column(walk->stream, demangled ? demangled : name);
  write_column(walk->stream, place.module);
  fprintf(walk->stream, "%d  ", place.line);
  write_file(walk->stream, place);
  fflush(walk->stream);
  free(demangled);
  free(name);
}

// libdw's own search needs .debug_aranges, which clang does not write.
static Dwarf_Die *find_unit(Dwfl_Module *module, Dwarf_Addr pc, Dwarf_Addr *bias) {
  Dwarf_Die *unit = NULL;
  while ((unit = dwfl_module_nextcu(module, unit, bias)) && dwarf_haspc(unit, pc - *bias) <= 0)
    continue;
  return unit;
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(entry, name, &attribute), &number);
  return number;
}

// Writes the functions that are inlined at `pc`, and returns the place of the outermost call.
static struct place write_inlined(const struct walk *walk, Dwarf_Die *unit, Dwarf_Addr pc,
                                  struct place place) {
  Dwarf_Die *nearest = NULL, *scopes = NULL;
  Dwarf_Files *files = NULL;
  dwarf_getsrcfiles(unit, &files, NULL);
  // The first list goes on with the scopes of an inlined function's source, not of its caller.
  int count = dwarf_getscopes(unit, pc, &nearest) > 0 ? dwarf_getscopes_die(nearest, &scopes) : 0;
  for (int i = 0; i < count; i++) {
    if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine) continue;
    struct place inlined = place;
    inlined.function = dwarf_diename(&scopes[i]);
    if (inlined.function) write_place(walk, inlined);
    place.file = dwarf_filesrc(files, number_of(&scopes[i], DW_AT_call_file), NULL, NULL);
    place.line = (int)number_of(&scopes[i], DW_AT_call_line);
  }
  free(nearest);
  free(scopes);
  return place;
}

static int write_frame(Dwfl_Frame *frame, void *context) {
  struct walk *walk = context;
  Dwarf_Addr pc, start, bias;
  bool is_interrupted;
  if (!dwfl_frame_pc(frame, &pc, &is_interrupted)) return DWARF_CB_ABORT;
  if (!is_interrupted) pc--;  // Inside the call.
  Dwfl_Module *module = dwfl_addrmodule(walk->modules, pc);
  if (!module) return DWARF_CB_ABORT;
  struct place place = {.function = dwfl_module_addrname(module, pc)};
  place.module = dwfl_module_info(module, NULL, &start, NULL, NULL, NULL, NULL, NULL);
  char offset[32];
  snprintf(offset, sizeof offset, "+%#" PRIx64, pc - start);
  if (!place.function) place.function = offset;
  Dwarf_Die *unit = find_unit(module, pc, &bias);
  Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, pc - bias) : NULL;
  if (line) {
    Dwarf_Attribute folder;
    place.folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &folder));
    place.file = dwarf_linesrc(line, NULL, NULL);
    dwarf_lineno(line, &place.line);
    place = write_inlined(walk, unit, pc - bias, place);
  }
  write_place(walk, place);
  return ++walk->frames < MOST_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static pid_t next_thread(Dwfl *modules, void *walk, void **thread_context) {
  (void)modules;
  bool is_first = *thread_context == NULL;
  *thread_context = walk;
  return is_first ? ONLY_THREAD : 0;
}

static bool read_word(Dwfl *modules, Dwarf_Addr address, Dwarf_Word *word, void *context) {
  (void)modules;
  const struct scene *scene = ((const struct walk *)context)->scene;
  uint64_t index = (address - scene->registers[SCENE_RSP]) / sizeof *word;
  if (index >= scene->stack_words || index >= SCENE_STACK_WORDS) return false;
  *word = scene->stack[index];
  return true;
}

static bool has_unwind_table(Dwfl *modules, Dwarf_Addr pc) {
  Dwarf_Addr bias = 0;
  Dwarf_Frame *frame = NULL;
  Dwarf_CFI *table = dwfl_module_eh_cfi(dwfl_addrmodule(modules, pc), &bias);
  bool has_one = table && dwarf_cfi_addrframe(table, pc - bias, &frame) == 0;
  free(frame);
  return has_one;
}

static bool set_registers(Dwfl_Thread *thread, void *context) {
  const struct walk *walk = context;
  const struct scene *scene = walk->scene;
  Dwarf_Word registers[SCENE_REGISTERS];
  memcpy(registers, scene->registers, sizeof registers);
  // glibc's wrappers have no frame, and no table at the call since it would be wrong in the child.
  bool is_clone = scene->syscall == SYS_clone || scene->syscall == SYS_clone3;
  if (is_clone && !has_unwind_table(walk->modules, registers[SCENE_RIP])) {
    registers[SCENE_RIP] = scene->stack[0] - 1;
    registers[SCENE_RSP] += sizeof *scene->stack;
  }
  return dwfl_thread_state_registers(thread, 0, SCENE_REGISTERS, registers);
}

void unwind_write(const struct scene *scene, const char *label, FILE *stream) {
  // Without this the search for debug files may ask a server.
  unsetenv("DEBUGINFOD_URLS");
  static const Dwfl_Callbacks files = {.find_debuginfo = dwfl_build_id_find_debuginfo};
  static const Dwfl_Thread_Callbacks state = {
      .next_thread = next_thread, .memory_read = read_word, .set_initial_registers = set_registers};
  struct walk walk = {scene, label, stream, dwfl_begin(&files), 0};
  if (!walk.modules) return;
  for (uint32_t i = 0; i < scene->module_count && i < SCENE_MODULES; i++) {
    char path[SCENE_TEXT_BYTES + 1] = "";
    memcpy(path, scene->modules[i].path, SCENE_TEXT_BYTES);
    dwfl_report_elf(walk.modules, path, path, -1, scene->modules[i].start, false);
  }
  if (dwfl_report_end(walk.modules, NULL, NULL) == 0 &&
      dwfl_attach_state(walk.modules, NULL, ONLY_THREAD, &state, &walk))
    dwfl_getthread_frames(walk.modules, ONLY_THREAD, write_frame, &walk);
  dwfl_end(walk.modules);
}
