#include "scenario.h"

#include <dlfcn.h>

const char input[] = "the input";
char buffer[1 << 20];
struct stat status;
struct control_observations observations;

static void begin_run(void) { vfs_begin_run((const uint8_t *)input, sizeof input); }

void checkpoint(void) {
  CHECK(!vfs_checkpoint());
  begin_run();
}

void start(void) {
  start_vfs("input", false);
  checkpoint();
}

void next_run(void) {
  vfs_rewind();
  begin_run();
}

struct vfs_changes next_run_revalidated(void) {
  vfs_rewind();
  vfs_describe(&observations);
  struct vfs_changes changes = vfs_revalidate();
  begin_run();
  return changes;
}

bool holds(const char *path, const char *text) {
  long fd = VIRTUAL(open, path, O_RDONLY);
  return fd >= 0 && VIRTUAL(read, fd, buffer, sizeof buffer) == (long)strlen(text) &&
         !memcmp(buffer, text, strlen(text)) && VIRTUAL(close, fd) == 0;
}

bool ends_with(const char *text, const char *end) {
  return text && strlen(text) >= strlen(end) && !strcmp(text + strlen(text) - strlen(end), end);
}

bool bailed(long result, const char *reason) {
  return result == CALL_BAIL && strstr(vfs_bail_reason(), reason);
}

int main(int argc, char **argv) {
  CHECK(argc == 2);
  snprintf(buffer, sizeof buffer, "scenario_%s", argv[1]);
  void (*run)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, buffer);
  CHECK(run);
  run();
  return 0;
}
