#include "rewind/input.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/syscall.h"
#include "rewind/campaign.h"
#include "rewind/os.h"
#include "rewind/stock.h"
#include "rewind/zone.h"

enum { INPUT_FILE_MODE = 0600 };

struct input input;

// A target can turn down shared memory, as libFuzzer-style harnesses do when given a file. The
// engine then writes the file itself, and the input is read back from there.
static bool engine_writes_file;
static struct input_buffer *unedited, *displaced;
static char stdin_path[PATH_MAX];

static void copy(struct input_buffer *to, const uint8_t *data, size_t bytes) {
  to->bytes = min_size(bytes, CONTROL_INPUT_BYTES);
  bytes_copy(to->data, data, to->bytes);
}

static const char *choose_route(void) {
  const struct control_setup *setup = &campaign.control->setup;
  struct stat file = {0};
  if (!setup->input_path[0]) {
    input.route = INPUT_AS_STDIN;
    long length = raw_syscall(SYS_readlink, "/proc/self/fd/0", stdin_path, sizeof stdin_path - 1);
    if (length > 0) input.path = stdin_path;
    raw_syscall(SYS_fstat, STDIN_FILENO, &file);
    return S_ISREG(file.st_mode) ? NULL
                                 : "standard input was replaced before the fork server began";
  }
  input.route = INPUT_AS_FILE;
  input.path = setup->input_path;
  bool is_special = setup->keep_input_file && raw_syscall(SYS_lstat, input.path, &file) == 0 &&
                    !S_ISREG(file.st_mode);
  return is_special ? "the input file kept by -N is not a regular file" : NULL;
}

const char *input_connect(bool target_reads_memory) {
  engine_writes_file = !__afl_fuzz_len || !__afl_sharedmem_fuzzing;
  const char *problem = target_reads_memory && !engine_writes_file ? NULL : choose_route();
  input.current = engine_writes_file ? zone_map_shared(sizeof(struct input_buffer))
                                     : (struct input_buffer *)__afl_fuzz_len;
  if (input.route == INPUT_IN_MEMORY) unedited = zone_map_shared(sizeof *unedited);
  displaced = zone_map_shared(sizeof *displaced);
  if (!input.current || !displaced || (input.route == INPUT_IN_MEMORY && !unedited))
    campaign_fail("there is no memory for the input; raise the -m limit");
  return problem;
}

static void read_file(void) {
  bool is_stdin = input.route == INPUT_AS_STDIN;
  long fd = is_stdin ? STDIN_FILENO : raw_syscall(SYS_open, input.path, O_RDONLY | O_CLOEXEC);
  long bytes = raw_syscall(SYS_pread64, fd, input.current->data, CONTROL_INPUT_BYTES, 0);
  input.current->bytes = bytes < 0 ? 0 : bytes;
  if (!is_stdin) raw_syscall(SYS_close, fd);
}

static void keep_unedited(void) {
  if (unedited) copy(unedited, input.current->data, input_bytes());
}

void input_accept(void) {
  if (engine_writes_file) read_file();
  keep_unedited();
}

void input_refresh(void) {
  if (unedited) copy(input.current, unedited->data, unedited->bytes);
}

static bool fill(long fd) {
  if (fd < 0 || !os_write((int)fd, input.current->data, input_bytes())) return false;
  raw_syscall(SYS_ftruncate, fd, input_bytes());
  return true;
}

// The engine creates the file anew for each run. Writing over it is much cheaper, and looks the
// same unless a run has replaced it, linked it or changed its mode.
static long open_input_file(void) {
  const int flags = O_WRONLY | O_CLOEXEC;
  if (campaign.control->setup.keep_input_file)
    return raw_syscall(SYS_open, input.path, flags | O_CREAT, INPUT_FILE_MODE);
  struct stat file = {0};
  long fd = raw_syscall(SYS_open, input.path, flags | O_NOFOLLOW | O_NONBLOCK);
  if (fd >= 0) {
    raw_syscall(SYS_fstat, fd, &file);
    if (file.st_mode == (S_IFREG | INPUT_FILE_MODE) && file.st_nlink == 1) return fd;
    raw_syscall(SYS_close, fd);
  }
  raw_syscall(SYS_unlink, input.path);
  return raw_syscall(SYS_open, input.path, flags | O_CREAT | O_EXCL, INPUT_FILE_MODE);
}

static bool write_file(void) {
  long fd = open_input_file();
  bool written = fill(fd);
  raw_syscall(SYS_close, fd);
  return written;
}

static bool write_stdin(void) {
  raw_syscall(SYS_lseek, STDIN_FILENO, 0, SEEK_SET);
  bool written = fill(STDIN_FILENO);
  raw_syscall(SYS_lseek, STDIN_FILENO, 0, SEEK_SET);
  return written;
}

void input_make_real(void) {
  if (input.route == INPUT_IN_MEMORY) {
    input_refresh();
  } else if (!(input.route == INPUT_AS_FILE ? write_file() : write_stdin())) {
    campaign_fail("cannot write the input file; its disk may be full or its folder unwritable");
  }
}

void input_substitute(const uint8_t *data, size_t bytes) {
  input_refresh();
  copy(displaced, input.current->data, input_bytes());
  copy(input.current, data, bytes);
  keep_unedited();
}

void input_end_substitution(void) {
  copy(input.current, displaced->data, displaced->bytes);
  keep_unedited();
}
