// The simplest host for the VFS, and the helpers of embedded.h.

#include "embedded.h"

#include "vfs/host.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <ucontext.h>

size_t mapped_bytes, mappable_bytes = SIZE_MAX;
int signals_raised;
bool may_draw = true;
const char *mappings = "";
struct vfs_setup setup;
int report_fd = STDERR_FILENO;

void *host_map(size_t bytes) {
  if (mapped_bytes + bytes > mappable_bytes) return NULL;
  void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(pages != MAP_FAILED);
  mapped_bytes += bytes;
  return pages;
}

void host_unmap(void *address, size_t bytes) {
  CHECK(munmap(address, bytes) == 0);
  mapped_bytes -= bytes;
}

void host_raise(int signal_number) {
  CHECK(signal_number == SIGPIPE);
  signals_raised++;
}

void host_signal_io(void) { signals_raised++; }

uint64_t host_pending_signals(void) { return 0; }
bool host_take_signal(uint64_t wanted, siginfo_t *info) { return false; }

int64_t host_clock(clockid_t clock) {
  struct timespec now;
  CHECK(clock_gettime(clock, &now) == 0);
  return now.tv_sec * 1000000000L + now.tv_nsec;
}

int64_t host_clock_as_last_read(clockid_t clock) {
  return host_clock(clock == CLOCK_REALTIME ? CLOCK_REALTIME_COARSE : clock);
}

static char thread_name[16];

int host_next_thread(int id) { return id ? 0 : getpid(); }
const char *host_thread_name(int id) { return id == getpid() ? thread_name : NULL; }

void host_rename_thread(int id, const char *name, size_t length) {
  snprintf(thread_name, sizeof thread_name, "%.*s", (int)length, name);
}

size_t host_random(void *to, size_t bytes) {
  ssize_t got = getrandom(to, bytes, 0);
  return got < 0 ? bytes : bytes - got;
}

bool host_may_draw(void) { return may_draw; }

size_t host_describe_mappings(char *buffer, size_t capacity) {
  size_t bytes = snprintf(buffer, capacity, "%s", mappings);
  return bytes < capacity ? bytes : 0;
}

void __afl_rewind_check_failed(const char *file, int line, const char *invariant) {
  dprintf(report_fd, "%s:%d: broken invariant: %s\n", file, line, invariant);
  _exit(1);
}

extern const char copy_instruction[], copy_end[];
__asm__(
    ".text\n"
    ".globl host_copy\n"
    "host_copy: mov %rdx, %rcx\n"
    "copy_instruction: rep movsb\n"
    "copy_end: mov %rcx, %rax\n"
    "ret\n");

static void on_fault(int signal_number, siginfo_t *info, void *context) {
  (void)info;
  greg_t *ip = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
  if (*ip == (greg_t)copy_instruction)
    *ip = (greg_t)copy_end;
  else
    signal(signal_number, SIG_DFL);
}

void begin_set_up(const char *input_name, bool input_is_stdin) {
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
  CHECK(sigaction(SIGSEGV, &action, NULL) == 0);
  char here[PATH_MAX], *input_path, *output_path;
  CHECK(getcwd(here, sizeof here));
  CHECK(asprintf(&input_path, "%s/%s", here, input_name) > 0);
  CHECK(asprintf(&output_path, "%s/campaign", here) > 0);
  setup.input_path = input_path;
  setup.input_is_stdin = input_is_stdin;
  setup.first_private_fd = FIRST_PRIVATE_FD;
  setup.output_path = output_path;
  const char *refusal = vfs_start(&setup);
  if (refusal) dprintf(report_fd, "%s\n", refusal);
  CHECK(!refusal);
  free(input_path);
  free(output_path);
}

void start_vfs(const char *input_name, bool input_is_stdin) {
  begin_set_up(input_name, input_is_stdin);
  CHECK(!vfs_pass_fork());
}

void write_file(const char *path, const void *data, size_t bytes) {
  int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  CHECK(fd >= 0 && write(fd, data, bytes) == (ssize_t)bytes && close(fd) == 0);
}
