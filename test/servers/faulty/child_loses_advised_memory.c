// It forks in the run. The child does not get the memory that was kept from children, and may not
// fork again.
// socket: udp
#include <sys/mman.h>
#include <sys/resource.h>

#include "serve.h"

enum { PAGE = 4096, NOBODY = 65534 };

static char *advised_page(int advice) {
  char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *page = 1;
  CHECK(madvise(page, PAGE, advice) == 0);
  return page;
}

static int is_gone(char *page) { return msync(page, PAGE, MS_ASYNC) == -1 && errno == ENOMEM; }

int main(int argc, char **argv) {
  int fd = listen_on(SOCK_DGRAM, argv[1]), messages = 0;
  char message[512] = "", *wiped = advised_page(MADV_WIPEONFORK);
  char *dropped = advised_page(MADV_DONTFORK);
  CHECK(recv(fd, message, sizeof message, 0) >= 0 && *wiped && *dropped);
  char *wiped_later = advised_page(MADV_WIPEONFORK), *dropped_later = advised_page(MADV_DONTFORK);
  while (fork()) pause();
  CHECK(!*wiped && !*wiped_later && is_gone(dropped) && is_gone(dropped_later));
  CHECK(getuid() != 0 || setuid(NOBODY) == 0);
  CHECK(setrlimit(RLIMIT_NPROC, &(struct rlimit){0, 0}) == 0 && fork() == -1 && errno == EAGAIN);
  do handle(&messages, message);
  while (recv(fd, message, sizeof message, 0) >= 0);
}
