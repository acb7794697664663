// A run may use up, change or close whatever start-up has made.
#include "../../rewind/cases/check.h"

#include <dirent.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>

int main(int argc, char **argv) {
  int ends[2], pair[2], counter = eventfd(3, 0), watcher = epoll_create1(0);
  struct epoll_event event = {EPOLLIN};
  CHECK(pipe(ends) == 0 && write(ends[1], "pipe", 4) == 4);
  CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0 && send(pair[1], "socket", 6, 0) == 6);
  CHECK(epoll_ctl(watcher, EPOLL_CTL_ADD, ends[0], &event) == 0);
  int scratch = fileno(tmpfile());
  CHECK(ftruncate(scratch, 1 << 16) == 0);
  char *shared = mmap(NULL, 1 << 16, PROT_READ | PROT_WRITE, MAP_SHARED, scratch, 0);
  shared[0] = 's';
  DIR *root = opendir("/usr");
  CHECK(readdir(root) && access(argv[1], R_OK) == 0);
  int input = open(argv[1], O_RDONLY);
  CHECK(!isatty(input));

  char text[16];
  uint64_t count;
  CHECK(read(input, text, 1) == 1);
  size_t place = 1 + (unsigned char)text[0] * 200;
  for (size_t i = 1; i < 1 << 16; i++) CHECK(!shared[i]);
  shared[place] = 'x';
  CHECK(pread(scratch, text, 1, (off_t)place) == 1 && text[0] == 'x' && shared[0] == 's');
  CHECK(epoll_wait(watcher, &event, 1, 0) == 1 && read(ends[0], text, 9) == 4);
  CHECK(epoll_wait(watcher, &event, 1, 0) == 0 && recv(pair[0], text, 9, 0) == 6);
  CHECK(read(counter, &count, sizeof count) == sizeof count && count == 3);
  CHECK(readdir(root) && closedir(root) == 0 && pwrite(scratch, "y", 1, 0) == 1);
  closefrom(3);
}
