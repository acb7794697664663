#include "replay/family.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATH_BYTES = 64, PAUSE_US = 500, MOST_PAUSES = 10000 };

static void visit_process(pid_t process, family_visitor *visit, void *context);

static void visit_children(pid_t process, pid_t thread, family_visitor *visit, void *context) {
  char path[PATH_BYTES], *word = NULL;
  snprintf(path, sizeof path, "/proc/%d/task/%d/children", process, thread);
  FILE *list = fopen(path, "re");
  if (!list) return;
  for (size_t bytes = 0; getdelim(&word, &bytes, ' ', list) > 0;)
    visit_process((pid_t)strtol(word, NULL, 10), visit, context);
  free(word);
  fclose(list);
}

static void visit_process(pid_t process, family_visitor *visit, void *context) {
  char path[PATH_BYTES];
  snprintf(path, sizeof path, "/proc/%d/task", process);
  DIR *threads = opendir(path);
  if (!threads) return;
  for (const struct dirent *entry; (entry = readdir(threads));) {
    pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
    if (thread <= 0) continue;
    visit(process, thread, context);
    visit_children(process, thread, visit, context);
  }
  closedir(threads);
}

void family_visit(family_visitor *visit, void *context) {
  visit_children(getpid(), getpid(), visit, context);
}

static void kill_process(pid_t process, pid_t thread, void *unused) {
  (void)unused;
  if (process == thread) kill(process, SIGKILL);
}

// Children of a killed process move to us, perhaps behind the walk, so it is repeated. The bound is
// for a process that sleeps in the kernel for good.
void family_end(void) {
  for (int pauses = 0; pauses < MOST_PAUSES; pauses++) {
    pid_t ended;
    while ((ended = waitpid(-1, NULL, WNOHANG | __WALL)) > 0) continue;
    if (ended < 0) return;
    family_visit(kill_process, NULL);
    usleep(PAUSE_US);
  }
}
