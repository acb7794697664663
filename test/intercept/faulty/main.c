// cases NAME valid|faulty: runs one case.

#include "cases.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>

int bad;

void *block(size_t bytes) { return calloc(bytes, 1); }
wchar_t *wide_block(size_t count) { return calloc(count, sizeof(wchar_t)); }
void *tight(size_t bytes) { return block(bytes - bad); }
wchar_t *wide_tight(size_t count) { return wide_block(count - bad); }

static void *copy(const void *from, size_t bytes) { return memcpy(malloc(bytes), from, bytes); }

static wchar_t *wide_copy(const wchar_t *from, size_t count) {
  return copy(from, count * sizeof *from);
}

char *text(const char *string) { return copy(string, strlen(string) + 1); }
char *open_text(const char *string) { return copy(string, strlen(string) + !bad); }
char *raw(const char *string) { return copy(string, strlen(string)); }
wchar_t *wide_text(const wchar_t *string) { return wide_copy(string, wcslen(string) + 1); }
wchar_t *wide_open_text(const wchar_t *string) { return wide_copy(string, wcslen(string) + !bad); }
wchar_t *wide_raw(const wchar_t *string) { return wide_copy(string, wcslen(string)); }

char *letters(size_t length) { return memset(block(length + 1), 'a', length); }

void *freed(void *pointer) {
  if (bad) free(pointer);
  return pointer;
}

static void fill(int fd, const char *content) {
  if (write(fd, content, strlen(content)) < 0) exit(3);
}

int file_with(const char *content) {
  int fd = memfd_create("content", 0);
  fill(fd, content);
  lseek(fd, 0, SEEK_SET);
  return fd;
}

int pipe_with(const char *content) {
  int ends[2];
  if (pipe(ends) != 0) exit(3);
  fill(ends[1], content);
  close(ends[1]);
  return ends[0];
}

int socket_with(const char *content) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) != 0) exit(3);
  fill(ends[1], content);
  return ends[0];
}

FILE *stream_with(const char *content) { return fdopen(file_with(content), "r"); }
void stdin_with(const char *content) { dup2(file_with(content), STDIN_FILENO); }

int null_file(void) { return open("/dev/null", O_WRONLY); }
int datagram_socket(void) { return socket_with(""); }
FILE *null_stream(void) { return fopen("/dev/null", "w"); }

bool same(const char *left, const char *right) {
  while (*left && *left == *right) left++, right++;
  return *left == *right;
}

bool wide_same(const wchar_t *left, const wchar_t *right) {
  while (*left && *left == *right) left++, right++;
  return *left == *right;
}

bool use_utf8(void) { return setlocale(LC_ALL, "C.UTF-8"); }

bool faults(ssize_t result) { return result == -1 && errno == EFAULT; }

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  char symbol[128];
  snprintf(symbol, sizeof symbol, "case_%s", argv[1]);
  bool (*run)(void) = dlsym(RTLD_DEFAULT, symbol);
  bad = same(argv[2], "faulty");
  return !run ? 2 : !run();
}
