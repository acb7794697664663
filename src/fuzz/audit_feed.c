#include "fuzz/audit_feed.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/alloc.h"

// Listing a long queue takes time, so the pause after it grows with the queue.
enum { SHORTEST_PAUSE_MS = 500, ENTRIES_PER_PAUSE_MS = 2 };

static uint64_t entry_id(const char *name) { return strtoull(after_prefix(name, "id:"), NULL, 10); }

static int by_falling_id(const void *left_name, const void *right_name) {
  uint64_t left = entry_id(*(char *const *)left_name), right = entry_id(*(char *const *)right_name);
  return (left < right) - (left > right);
}

static void scan(struct audit_feed *feed, uint64_t now_ms) {
  feed->next_scan_ms = now_ms + SHORTEST_PAUSE_MS;
  DIR *folder = opendir(feed->folder);
  if (!folder) return;
  uint64_t entries = 0;
  for (const struct dirent *entry; (entry = readdir(folder)); entries++)
    if (after_prefix(entry->d_name, "id:") && entry_id(entry->d_name) >= feed->next_id)
      string_list_add(&feed->waiting, entry->d_name);
  closedir(folder);
  feed->next_scan_ms += entries / ENTRIES_PER_PAUSE_MS;
  if (feed->waiting.count == 0) return;
  qsort(feed->waiting.items, feed->waiting.count, sizeof *feed->waiting.items, by_falling_id);
  feed->next_id = entry_id(feed->waiting.items[0]) + 1;
}

// The engine may be rewriting the file, but any bytes make a fair audit.
static void post(const char *path, struct control_command *command) {
  int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0) return;
  ssize_t bytes = read(fd, command->audit_input, sizeof command->audit_input);
  close(fd);
  if (bytes <= 0) return;
  command->audit_bytes = bytes;
  command->audit_posted++;
}

void audit_feed_step(struct audit_feed *feed, struct control *control, uint64_t now_ms) {
  if (control->command.audit_posted != control->servers[CONTROL_MAIN].status.audit_taken) return;
  if (feed->waiting.count == 0 && now_ms >= feed->next_scan_ms) scan(feed, now_ms);
  if (feed->waiting.count == 0) return;
  char **oldest = &feed->waiting.items[--feed->waiting.count];
  char *path = checked_format("%s/%s", feed->folder, *oldest);
  post(path, &control->command);
  free(path);
  free(*oldest);
  *oldest = NULL;
}
