// A server on TCP port 4000 of the loopback device. "crash" aborts it, and "spin" hangs it.

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile int sink;

__attribute__((noinline)) void serve(const char *text) {
  if (strstr(text, "crash")) abort();
  while (strstr(text, "spin")) sink++;
  if (text[0] == 'a') sink += 2;
}

int main(void) {
  struct sockaddr_in address = {AF_INET, htons(4000), {htonl(INADDR_LOOPBACK)}};
  int listener = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(listener, (void *)&address, sizeof address) || listen(listener, 1)) return 1;
  for (;;) {
    char text[256] = "";
    int client = accept(listener, NULL, NULL);
    if (read(client, text, sizeof text - 1) > 0) serve(text);
    close(client);
  }
}
