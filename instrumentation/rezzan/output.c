#include "rezzan/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "base/text.h"
#include "rezzan/file.h"
#include "rezzan/interpose.h"
#include "rezzan/options.h"

// A descriptor of ours. The program may close it and reuse the number, so the file is checked.
struct held {
  long descriptor;
  dev_t device;
  ino_t inode;
};

static long first_pid;
static struct held first_stderr = {.descriptor = -1};
static struct held log = {.descriptor = -1};
static long log_pid;
static const char *log_name;
static long chosen_descriptor = -1;

static bool is_open_on(long descriptor, const struct held *held) {
  struct stat status = {0};
  return descriptor >= 0 && raw_syscall(SYS_fstat, descriptor, &status) == 0 &&
         status.st_dev == held->device && status.st_ino == held->inode;
}

static struct held hold(long descriptor) {
  struct stat status = {0};
  raw_syscall(SYS_fstat, descriptor, &status);
  return (struct held){descriptor, status.st_dev, status.st_ino};
}

static void release(struct held *held) {
  if (is_open_on(held->descriptor, held)) raw_syscall(SYS_close, held->descriptor);
  held->descriptor = -1;
}

// Only the first process keeps a copy: a daemon's would keep its starter waiting for the pipe.
static void release_first_stderr(void) { release(&first_stderr); }

void output_init(void) {
  if (options.is_fuzzing) return;
  first_pid = raw_syscall(SYS_getpid);
  pthread_atfork(NULL, NULL, release_first_stderr);
}

// The copy gets a high number, so that the program's descriptors are numbered as without us.
void output_before_closing(int descriptor) {
  if (descriptor != STDERR_FILENO || !first_pid || raw_syscall(SYS_getpid) != first_pid) return;
  first_pid = 0;
  struct rlimit limit = {0, 0};
  raw_syscall(SYS_getrlimit, RLIMIT_NOFILE, &limit);
  first_stderr = hold(raw_syscall(SYS_fcntl, STDERR_FILENO, F_DUPFD_CLOEXEC,
                                  min_size(limit.rlim_cur, FD_SETSIZE) - 1));
}

INTERPOSE int close(int descriptor) {
  output_before_closing(descriptor);
  return REAL(close)(descriptor);
}

INTERPOSE int dup2(int from, int to) {
  output_before_closing(to);
  return REAL(dup2)(from, to);
}

INTERPOSE int dup3(int from, int to, int flags) {
  output_before_closing(to);
  return REAL(dup3)(from, to, flags);
}

static void make_folders(char *path) {
  for (char *slash = path + 1; *slash; slash++) {
    if (*slash != '/') continue;
    *slash = '\0';
    raw_syscall(SYS_mkdir, path, 0777);
    *slash = '/';
  }
}

static void open_log(long pid) {
  char path[PATH_MAX];
  text_format(path, sizeof path, "%s%s%s.%ld%s", options.log_path, options.log_exe_name ? "." : "",
              options.log_exe_name ? file_program_name() : "", pid, options.log_suffix);
  make_folders(path);
  release(&log);
  log = hold(raw_syscall(SYS_open, path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  log_pid = pid;
  log_name = file_keep_text(path);
  if (log.descriptor >= 0) return;
  text_print(2, "ReZZan: cannot open log_path '%s' (errno %ld), so the report follows here\n", path,
             -log.descriptor);
  options.log_path = "stderr";
}

static long destination(void) {
  if (chosen_descriptor >= 0) return chosen_descriptor;
  if (string_equal(options.log_path, "stdout")) return STDOUT_FILENO;
  if (!*options.log_path || string_equal(options.log_path, "stderr")) return STDERR_FILENO;
  long pid = raw_syscall(SYS_getpid);
  if (pid != log_pid || !is_open_on(log.descriptor, &log)) open_log(pid);
  return log.descriptor >= 0 ? log.descriptor : STDERR_FILENO;
}

static void write_all(long descriptor, const char *text, size_t bytes) {
  for (size_t done = 0; done < bytes;) {
    long wrote = raw_syscall(SYS_write, descriptor, text + done, bytes - done);
    if (wrote <= 0 && wrote != -EINTR) return;
    if (wrote > 0) done += wrote;
  }
}

void output_write(const char *text, size_t bytes) {
  long descriptor = destination();
  if (descriptor == STDERR_FILENO && is_open_on(first_stderr.descriptor, &first_stderr) &&
      !is_open_on(STDERR_FILENO, &first_stderr))
    write_all(first_stderr.descriptor, text, bytes);
  write_all(descriptor, text, bytes);
}

INTERFACE(void __sanitizer_set_report_path(const char *path)) {
  options.log_path = file_keep_text(path ?: "") ?: "";
  chosen_descriptor = -1;
  log_pid = 0;
}

INTERFACE(void __sanitizer_set_report_fd(void *descriptor)) {
  chosen_descriptor = (long)descriptor;
}

INTERFACE(const char *__sanitizer_get_report_path(void)) {
  return destination() == log.descriptor ? log_name : "";
}
