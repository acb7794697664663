#include "rezzan/symbolizer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/socket.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "base/text.h"
#include "rezzan/modules.h"
#include "rezzan/options.h"
#include "rezzan/trace.h"

// Mapped by the first report.
static struct symbolizer {
  long pid, parent;
  int socket;
  bool is_missing;
  const char *opened_module;
  long opened;
  char executable[PATH_MAX];
  char text[1 << 16];  // A question, then its answer.
} * symbolizer;

// The environment is left out: it may preload libraries that are meant for the target.
static void try_program(const char *path) {
  const char *arguments[] = {path, options.symbolize_inline_frames ? "--inlines" : "--no-inlines",
                             options.demangle ? "--demangle" : "--no-demangle", NULL};
  const char *environment[] = {NULL};
  raw_syscall(SYS_execve, path, arguments, environment);
}

static void try_search_path(void) {
  for (const char *folder = options_variable("PATH"); folder && *folder;) {
    int length = 0;
    while (folder[length] && folder[length] != ':') length++;
    text_format(symbolizer->text, sizeof symbolizer->text, "%.*s/llvm-symbolizer", length, folder);
    if (length) try_program(symbolizer->text);
    folder += length + (folder[length] == ':');
  }
}

_Noreturn static void become_symbolizer(int socket) {
  // Through a duplicate, because the socket may itself be 0 or 1, and closes on exec.
  long copy = raw_syscall(SYS_fcntl, socket, F_DUPFD, 3);
  raw_syscall(SYS_dup2, copy, 0);
  raw_syscall(SYS_dup2, copy, 1);
  raw_syscall(SYS_close_range, 3, ~0U, 0);
  if (*options.external_symbolizer_path) {
    try_program(options.external_symbolizer_path);
  } else {
    try_program(options_variable("ASAN_SYMBOLIZER_PATH") ?: "");
    try_program(LLVM_BIN_FOLDER "/llvm-symbolizer");
    try_search_path();
  }
  for (;;) raw_syscall(SYS_exit_group, 1);
}

// A raw fork runs none of the program's handlers.
static void start(void) {
  int ends[2] = {-1, -1};
  symbolizer->pid = raw_syscall(SYS_socketpair, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
  if (symbolizer->pid == 0) symbolizer->pid = raw_syscall(SYS_fork);
  if (symbolizer->pid == 0) become_symbolizer(ends[1]);
  raw_syscall(SYS_close, ends[1]);
  symbolizer->socket = ends[0];
  symbolizer->parent = raw_syscall(SYS_getpid);
}

// A question is one line, and knows no escapes. So a path that its quotes cannot hold is replaced
// by that of a descriptor. The symbolizer remembers files by name, so the descriptor stays open.
static long write_question(const char *module, uintptr_t offset) {
  char *text = symbolizer->text;
  const char *c = module;
  while (*c && *c != '"' && *c != '\n' && *c != '\r') c++;
  if (!*c) return text_format(text, sizeof symbolizer->text, "\"%s\" 0x%lx\n", module, offset);
  if (module != symbolizer->opened_module) {
    symbolizer->opened_module = module;
    symbolizer->opened = raw_syscall(SYS_open, module, O_RDONLY | O_CLOEXEC);
  }
  return text_format(text, sizeof symbolizer->text, "/proc/%ld/fd/%ld 0x%lx\n", symbolizer->parent,
                     symbolizer->opened, offset);
}

// An answer is two lines for each function, then an empty one.
static bool ask(const char *module, uintptr_t offset) {
  if (!symbolizer->pid || symbolizer->parent != raw_syscall(SYS_getpid)) start();
  char *text = symbolizer->text;
  long bytes = write_question(module, offset);
  if (raw_syscall(SYS_sendto, symbolizer->socket, text, bytes, MSG_NOSIGNAL, NULL, 0) != bytes)
    return false;
  size_t used = 0;
  while (used < 2 || text[used - 1] != '\n' || text[used - 2] != '\n') {
    bytes =
        raw_syscall(SYS_read, symbolizer->socket, text + used, sizeof symbolizer->text - 1 - used);
    if (bytes == -EINTR) continue;
    if (bytes <= 0) return false;
    used += bytes;
  }
  text[used] = '\0';
  return true;
}

// Returns NULL for the symbolizer's "unknown".
static char *take_line(char **cursor) {
  char *line = *cursor, *end = line;
  while (*end && *end != '\n') end++;
  *cursor = *end ? end + 1 : end;
  *end = '\0';
  return string_after(line, "??") ? NULL : line;
}

static bool prepare(void) {
  if (symbolizer) return true;
  symbolizer = (struct symbolizer *)memory_map(sizeof *symbolizer);
  if (symbolizer) raw_syscall(SYS_readlink, "/proc/self/exe", symbolizer->executable, PATH_MAX - 1);
  return symbolizer;
}

struct symbol symbolizer_locate(uintptr_t address) {
  struct segment segment;
  if (!prepare() || !modules_find_segment(address, &segment)) return (struct symbol){0};
  return (struct symbol){.module = *segment.path ? segment.path : symbolizer->executable,
                         .offset = address - segment.bias};
}

void symbolizer_split_place(char *place, struct symbol *symbol) {
  symbol->file = place;
  for (int numbers = 0; place && numbers < 2; numbers++) {
    char *end = place + string_length(place), *digits = end;
    while (digits > place && digits[-1] >= '0' && digits[-1] <= '9') digits--;
    if (digits == end || digits == place || digits[-1] != ':') return;
    digits[-1] = '\0';
    symbol->column = symbol->line;
    symbol->line = text_parse((const char **)&digits, 10);
  }
}

// The pass wraps a libFuzzer harness, and so renames the user's function.
static const char *own_name(const char *function) {
  if (string_equal(function, "LLVMFuzzerTestOneInput.body")) return "LLVMFuzzerTestOneInput";
  return string_after(function, "__interceptor_") ?: function;
}

size_t symbolizer_ask(uintptr_t pc, struct symbol symbols[SYMBOLIZER_MAX_INLINED]) {
  struct symbol base = symbols[0] = symbolizer_locate(pc);
  if (!base.module || symbolizer->is_missing) return 1;
  symbolizer->is_missing = !ask(base.module, base.offset);
  if (symbolizer->is_missing) return 1;
  size_t count = 0;
  for (char *line = symbolizer->text; *line && *line != '\n' && count < SYMBOLIZER_MAX_INLINED;
       count++) {
    symbols[count] = base;
    const char *function = take_line(&line);
    if (function) symbols[count].function = own_name(function);
    symbolizer_split_place(take_line(&line), &symbols[count]);
  }
  // What is inlined into the runtime's functions is of no use to the reader.
  if (count <= 1 || !trace_is_runtime(pc)) return max_size(count, 1);
  symbols[0] = symbols[count - 1];
  return 1;
}

size_t symbolizer_lookup(uintptr_t pc, struct symbol symbols[SYMBOLIZER_MAX_INLINED]) {
  if (options.symbolize) return symbolizer_ask(pc, symbols);
  symbols[0] = symbolizer_locate(pc);
  return 1;
}

bool symbolizer_is_missing(void) { return symbolizer && symbolizer->is_missing; }

void symbolizer_stop(void) {
  if (!symbolizer || symbolizer->pid <= 0 || symbolizer->parent != raw_syscall(SYS_getpid)) return;
  raw_syscall(SYS_close, symbolizer->socket);
  raw_syscall(SYS_kill, symbolizer->pid, SIGKILL);
  raw_syscall(SYS_wait4, symbolizer->pid, NULL, 0, NULL);
  symbolizer->pid = 0;
}
