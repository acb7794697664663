// Scenarios about runs: their limits, the cache, and what bails.

#include "scenario.h"

#include <netinet/in.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>

static long page_faults(void) {
  struct rusage usage;
  CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
  return usage.ru_minflt;
}

// Returns whether any of its calls reached the kernel.
static bool typical_run(void) {
  const struct call *calls[] = {
      CALL(stat, "input", &status),
      CALL(open, "input", O_RDONLY),
      CALL(newfstatat, 3, "", &status, AT_EMPTY_PATH),
      CALL(lseek, 3, 4, SEEK_SET),
      CALL(read, 3, buffer, 4096),
      CALL(open, "config", O_RDONLY),
      CALL(read, 4, buffer, 4096),
      CALL(open, "/dev/null", O_WRONLY),
      CALL(write, 5, buffer, 4096),
      CALL(open, "output", O_WRONLY | O_CREAT | O_TRUNC, 0666),
      CALL(write, 6, buffer, 100000),
      CALL(rename, "output", "final"),
      CALL(close, 3),
  };
  CHECK(VIRTUAL(open, "/usr/share/no/such/catalog", O_RDONLY) == -ENOENT);
  bool has_reached_kernel = vfs_reached_kernel();
  for (size_t i = 0; i < sizeof calls / sizeof(void *); i++) {
    CHECK(vfs_call(calls[i]) >= 0);
    has_reached_kernel |= vfs_reached_kernel();
  }
  next_run();
  return has_reached_kernel;
}

SCENARIO(steady_runs_need_no_kernel) {
  write_file("config", "x", 1);
  start();
  CHECK(typical_run());
  typical_run();
  long faults = page_faults();
  for (int i = 0; i < 1000; i++) CHECK(!typical_run());
  // The kernel may still move a page now and then.
  CHECK(page_faults() - faults < 100);
  CHECK(access("output", F_OK) && access("final", F_OK) && access("input", F_OK));
}

SCENARIO(changes_on_disk_are_noticed) {
  write_file("config", "old", 3);
  start();
  CHECK(holds("config", "old") && VIRTUAL(stat, "late/file", &status) == -ENOENT);
  CHECK(!next_run_revalidated().read_only_path);
  // Of the same size, and perhaps within the same tick of the clock.
  write_file("config", "new", 3);
  CHECK(ends_with(next_run_revalidated().read_only_path, "/config") && holds("config", "new"));
  CHECK(mkdir("late", 0700) == 0);
  write_file("late/file", "here", 4);
  CHECK(ends_with(next_run_revalidated().read_only_path, "/late") && holds("late/file", "here"));
  CHECK(rename("late", "gone") == 0);
  struct vfs_changes changes = next_run_revalidated();
  CHECK(ends_with(changes.read_only_path, "/late") && !changes.checkpoint_is_stale);
  CHECK(VIRTUAL(stat, "late/file", &status) == -ENOENT && holds("gone/file", "here"));
  CHECK(!next_run_revalidated().read_only_path);
}

SCENARIO(expected_changes_are_not_reported) {
  CHECK(mkdir("campaign", 0700) == 0);
  write_file("campaign/stats", "1", 1);
  start();
  CHECK(VIRTUAL(creat, "output", 0666) >= 0 && holds("campaign/stats", "1"));
  CHECK(VIRTUAL(stat, "input", &status) == 0 && VIRTUAL(stat, ".", &status) == 0);
  for (int i = 0; i < 300; i++) {
    char text[16];
    int bytes = snprintf(text, sizeof text, "%d", i);
    write_file("input", text, bytes);
    write_file("output", text, bytes);
    write_file("campaign/stats", text, bytes);
    struct vfs_changes changes = next_run_revalidated();
    CHECK(!changes.read_only_path && !changes.checkpoint_is_stale);
    CHECK(holds("output", text) && holds("campaign/stats", text));
    CHECK(VIRTUAL(stat, "input", &status) == 0 && status.st_size == sizeof input);
    CHECK(mapped_bytes < 2 << 20);
  }
}

static int described_kind(const char *name) {
  for (uint32_t i = 0; i < observations.file_count; i++)
    if (ends_with(observations.files[i].path, name)) return (int)observations.files[i].kind;
  return -1;
}

SCENARIO(the_profile_lists_each_file_once) {
  CHECK(mkdir("campaign", 0700) == 0);
  write_file("config", "abc", 3);
  start();
  for (int run = 0; run < 3; run++) {
    CHECK(holds("config", "abc") && VIRTUAL(access, "absent", F_OK) == -ENOENT);
    CHECK(VIRTUAL(creat, "output", 0666) >= 0 && VIRTUAL(open, "/proc/uptime", O_RDONLY) >= 0);
    CHECK(VIRTUAL(open, "input", O_RDONLY) >= 0 && !observations.uses_sockets);
    next_run_revalidated();
  }
  CHECK(observations.file_count == 4 && described_kind("/config") == CONTROL_FILE_CACHED);
  CHECK(described_kind("/absent") == CONTROL_FILE_MISSING);
  CHECK(described_kind("/output") == CONTROL_FILE_WRITTEN);
  CHECK(described_kind("/proc/uptime") == CONTROL_FILE_KERNEL);
  CHECK(VIRTUAL(socket, AF_UNIX, SOCK_STREAM) >= 0);
  next_run_revalidated();
  CHECK(observations.uses_sockets);
}

SCENARIO(invented_names_leave_no_trace) {
  start();
  size_t settled_bytes = 0;
  long kernel_calls = 0;
  for (int i = 0; i < 200000; i++, next_run()) {
    char name[32];
    snprintf(name, sizeof name, "missing-%d", i);
    CHECK(VIRTUAL(access, name, F_OK) == -ENOENT);
    kernel_calls += vfs_reached_kernel();
    snprintf(name, sizeof name, "temporary-%d", i);
    CHECK(VIRTUAL(open, name, O_RDWR | O_CREAT | O_EXCL, 0600) == 3);
    if (i == 1000) settled_bytes = mapped_bytes;
  }
  CHECK(mapped_bytes == settled_bytes && kernel_calls < 1000);
  write_file("late", "x", 1);
  next_run_revalidated();
  CHECK(holds("late", "x"));
}

SCENARIO(the_cache_starts_afresh) {
  char name[32];
  write_file("early", "abc", 3);
  write_file("output", "old", 3);
  start_vfs("input", false);
  CHECK(VIRTUAL(open, "early", O_RDONLY) == 3 && VIRTUAL(open, "output", O_WRONLY | O_PATH) == 4);
  checkpoint();
  // A folder that is replaced takes the whole cache with it.
  for (int i = 0; i < 600; i++) {
    snprintf(name, sizeof name, "%d", i);
    CHECK(mkdir("folder", 0700) == 0);
    write_file("folder/file", name, strlen(name));
    CHECK(!next_run_revalidated().checkpoint_is_stale && holds("folder/file", name));
    CHECK(VIRTUAL(read, 3, buffer, 9) == 3 && buffer[2] == 'c' && holds("output", "old"));
    CHECK(unlink("folder/file") == 0 && rename("folder", name) == 0 && mapped_bytes < 1 << 20);
  }
}

SCENARIO(a_file_larger_than_the_cache_reads_through) {
  int real = open("large", O_WRONLY | O_CREAT, 0600);
  CHECK(pwrite(real, "end", 3, 40 * sizeof buffer) == 3 && close(real) == 0);
  start();
  long fd = VIRTUAL(open, "large", O_RDONLY);
  for (int i = 0; i < 40; i++) CHECK(VIRTUAL(read, fd, buffer, sizeof buffer) == sizeof buffer);
  CHECK(VIRTUAL(read, fd, buffer, 9) == 3 && !memcmp(buffer, "end", 3) && mapped_bytes < 24 << 20);
}

SCENARIO(a_large_run_gives_its_memory_back) {
  start();
  long fd = VIRTUAL(creat, "large", 0666), result, megabytes = 0;
  while ((result = VIRTUAL(write, fd, buffer, sizeof buffer)) == sizeof buffer) megabytes++;
  CHECK(bailed(result, "quota") && megabytes > 240 && megabytes <= 256);
  next_run();
  CHECK(mapped_bytes < 9 << 20 && VIRTUAL(access, "large", F_OK) == -ENOENT);
}

SCENARIO(rewriting_a_file_does_not_use_up_the_quota) {
  start();
  for (int i = 0; i < 400; i++) {
    CHECK(VIRTUAL(creat, "output", 0666) == 3);
    CHECK(VIRTUAL(write, 3, buffer, sizeof buffer) == sizeof buffer && VIRTUAL(close, 3) == 0);
  }
  CHECK(mapped_bytes < 4 << 20);
}

SCENARIO(too_many_files_bail) {
  start();
  long result, count = 0;
  while ((result = VIRTUAL(mkdir, "nested", 0700)) == 0 && VIRTUAL(chdir, "nested") == 0) count++;
  CHECK(bailed(result, "quota") && count == 65536);
  next_run();
  CHECK(VIRTUAL(mkdir, "nested", 0700) == 0 && VIRTUAL(access, "input", R_OK) == 0);
}

SCENARIO(a_memory_limit_bails_wherever_it_strikes) {
  write_file("config", "x", 1);
  start();
  for (size_t room = 0; room < 1 << 20; room += 4096, next_run()) {
    mappable_bytes = mapped_bytes + room;
    long fd = VIRTUAL(creat, "large", 0666), result = fd;
    while (result >= 0) result = VIRTUAL(write, fd, buffer, 5000);
    CHECK(bailed(result, "memory limit"));
  }
  mappable_bytes = SIZE_MAX;
  typical_run();
}

SCENARIO(the_descriptor_limit_lasts_one_run) {
  start();
  vfs_set_descriptor_limit(5);
  CHECK(VIRTUAL(dup, 0) == 3 && VIRTUAL(pipe, buffer) == -EMFILE && VIRTUAL(dup, 0) == 4);
  CHECK(VIRTUAL(creat, "new", 0666) == -EMFILE && VIRTUAL(access, "new", F_OK) == -ENOENT);
  CHECK(VIRTUAL(dup2, 0, 5) == -EBADF && VIRTUAL(fcntl, 0, F_DUPFD, 5) == -EINVAL);
  next_run();
  CHECK(VIRTUAL(dup2, 0, 950) == 950 && VIRTUAL(dup, 0) == 3);
  next_run();
  CHECK(VIRTUAL(close, 950) == -EBADF);
}

SCENARIO(output_leaves_only_when_the_run_counts) {
  int log = open("log", O_WRONLY | O_CREAT, 0600);
  start();
  CHECK(VIRTUAL(write, log, "dropped", 7) == 7);
  next_run();
  CHECK(VIRTUAL(write, log, "ke", 2) == 2 && VIRTUAL(write, VIRTUAL(dup, log), "pt", 2) == 2);
  CHECK(VIRTUAL(close, log) == 0 && stat("log", &status) == 0 && status.st_size == 0);
  vfs_commit();
  CHECK(!next_run_revalidated().checkpoint_is_stale);
  CHECK(read(open("log", O_RDONLY), buffer, 99) == 4 && !memcmp(buffer, "kept", 4));
  // By name, the file would lack what is still held.
  CHECK(bailed(VIRTUAL(open, "log", O_RDONLY), "inherited"));
}

SCENARIO(the_outside_world_bails) {
  int inherited[2], ends[2];
  struct sockaddr_un name = {AF_UNIX, "server"};
  int server = socket(AF_UNIX, SOCK_STREAM, 0), holder = socket(AF_INET, SOCK_STREAM, 0);
  struct sockaddr_in port = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  CHECK(bind(server, (struct sockaddr *)&name, sizeof name) == 0);
  CHECK(bind(holder, (struct sockaddr *)&port, sizeof port) == 0);
  CHECK(getsockname(holder, (struct sockaddr *)&port, &(socklen_t){sizeof port}) == 0);
  CHECK(pipe(inherited) == 0 && mkfifo("fifo", 0600) == 0);
  start();
  CHECK(bailed(VIRTUAL(read, inherited[0], buffer, 1), "inherited"));
  CHECK(bailed(VIRTUAL(open, "fifo", O_RDWR), "FIFO"));
  CHECK(bailed(VIRTUAL(open, "/proc/self/status", O_RDONLY), "worker"));
  CHECK(bailed(VIRTUAL(getdents64, VIRTUAL(open, "/proc", O_RDONLY), buffer, 999), "lists"));
  CHECK(bailed(VIRTUAL(open, "/proc/locks", O_RDONLY), "would not list"));
  CHECK(bailed(VIRTUAL(open, "/proc/net/tcp6", O_RDONLY), "would not list"));
  long local = VIRTUAL(socket, AF_UNIX, SOCK_STREAM), tcp = VIRTUAL(socket, AF_INET, SOCK_STREAM);
  CHECK(bailed(VIRTUAL(connect, local, &name, sizeof name), "another process"));
  CHECK(bailed(VIRTUAL(connect, tcp, &port, sizeof port), "another process"));
  CHECK(bailed(VIRTUAL(bind, tcp, &port, sizeof port), "refuses"));
}

SCENARIO(a_blocked_call_keeps_its_timeout_its_progress_and_its_file) {
  static char data[70000];
  struct call_wait wait = {0}, other = {0};
  struct timeval timeout = {0, 20000};
  int ends[2];
  start();
  vfs_set_wait(&wait);
  CHECK(VIRTUAL(select, 0, NULL, NULL, NULL, &timeout) == CALL_BLOCKED && timeout.tv_usec == 20000);
  CHECK(wait.time_left == 20000000 && wait.retry_after == WAIT_FOREVER);
  wait = (struct call_wait){.is_repeat = true, .is_interrupted = true, .time_left = 5000};
  CHECK(VIRTUAL(select, 0, NULL, NULL, NULL, &timeout) == -EINTR && timeout.tv_usec == 5);

  wait = (struct call_wait){0};
  CHECK(VIRTUAL(pipe, ends) == 0 && VIRTUAL(write, ends[1], data, sizeof data) == CALL_BLOCKED);
  vfs_set_wait(&other);
  CHECK(VIRTUAL(close, ends[1]) == 0 && VIRTUAL(read, ends[0], data, sizeof data) == 65536);
  vfs_set_wait(&wait);
  wait.is_repeat = true;
  CHECK(VIRTUAL(write, ends[1], data, sizeof data) == sizeof data);
  vfs_end_wait();
  vfs_set_wait(&other);
  CHECK(VIRTUAL(read, ends[0], data, sizeof data) == sizeof data - 65536);
  CHECK(VIRTUAL(read, ends[0], data, 1) == 0);
}

SCENARIO(paths_of_every_length_and_at_the_edge_of_memory) {
  start();
  char *pages = mmap(NULL, 12288, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  char *edge = pages + 8192;
  CHECK(mprotect(edge, 4096, PROT_NONE) == 0);
  for (size_t length = 1; length < PATH_MAX + 9; length++) {
    char *path = memset(edge - length - 1, 'n', length + 1);
    CHECK(VIRTUAL(access, path, F_OK) == (length + 1 < PATH_MAX ? -EFAULT : -ENAMETOOLONG));
    path[length] = '\0';
    CHECK(access(path, F_OK) == -1);
    int expected = -errno;
    CHECK(VIRTUAL(access, path, F_OK) == expected);
  }
}

SCENARIO(a_read_renews_an_access_time_that_is_older_than_a_change) {
  const struct timespec times[2] = {{1, 0}, {2, 0}};
  struct stat real;
  write_file("real", "x", 1);
  int real_fd = open("real", O_RDONLY | O_CLOEXEC);
  CHECK(futimens(real_fd, times) == 0 && read(real_fd, buffer, 1) == 1 &&
        fstat(real_fd, &real) == 0);
  start();
  long fd = VIRTUAL(open, "virtual", O_RDWR | O_CREAT, 0600);
  CHECK(VIRTUAL(pwrite64, fd, "x", 1, 0) == 1 && VIRTUAL(utimensat, fd, NULL, times, 0) == 0);
  CHECK(VIRTUAL(read, fd, buffer, 1) == 1 && VIRTUAL(fstat, fd, &status) == 0);
  CHECK((status.st_atime == 1) == (real.st_atime == 1) && status.st_mtime == 2);
}

SCENARIO(thousands_of_names_need_no_kernel_the_second_time) {
  enum { FILES = 4500 };
  char name[32];
  for (int i = 0; i < FILES; i += 2) {
    snprintf(name, sizeof name, "%d", i);
    write_file(name, name, strlen(name));
  }
  start();
  long kernel_calls = 0;
  for (int run = 0; run < 2; run++, next_run()) {
    kernel_calls = 0;
    for (int i = 0; i < FILES; i++) {
      snprintf(name, sizeof name, "%d", i);
      CHECK(VIRTUAL(access, name, R_OK) == (i % 2 ? -ENOENT : 0));
      kernel_calls += vfs_reached_kernel();
    }
  }
  CHECK(kernel_calls < FILES / 10);
}

SCENARIO(links_climb_and_loop) {
  CHECK(mkdir("a", 0700) == 0 && mkdir("a/b", 0700) == 0 && symlink("../..", "a/b/up") == 0);
  start();
  CHECK(VIRTUAL(symlink, "a/b", "down") == 0 && VIRTUAL(access, "down/up/input", R_OK) == 0);
  CHECK(VIRTUAL(access, "down/../b/up/down/../../input", R_OK) == 0);
  CHECK(VIRTUAL(rename, "a/b", "b") == 0 && VIRTUAL(access, "b/up/input", R_OK) == -ENOENT);
  CHECK(VIRTUAL(access, "/../..//dev/null", R_OK) == 0 && VIRTUAL(symlink, ".", "s") == 0);
  char *end = buffer;
  for (int links = 1; links <= 41; links++) {
    end = stpcpy(end, "s/");
    CHECK(VIRTUAL(access, buffer, F_OK) == (links <= 40 ? 0 : -ELOOP));
  }
}

SCENARIO(what_only_the_file_system_knows_bails) {
  start();
  long fd = VIRTUAL(open, "mapped", O_RDWR | O_CREAT, 0600);
  CHECK(VIRTUAL(write, fd, "x", 1) == 1);
  CHECK(vfs_descriptor_to_map((int)fd, PROT_WRITE, MAP_SHARED) >= 0);
  const struct timespec long_ago[2] = {{1, 0}, {1, 0}};
  CHECK(VIRTUAL(utimensat, fd, NULL, long_ago, 0) == 0);
  CHECK(bailed(VIRTUAL(fstat, fd, &status), "times of a mapped file"));
  next_run();
  fd = VIRTUAL(open, "copy", O_RDWR | O_CREAT, 0600);
  off_t far = INT64_MAX / 2;
  CHECK(bailed(VIRTUAL(sendfile, fd, VIRTUAL(memfd_create, "far", 0), &far, 1), "beyond 2 GiB"));
  next_run();
  fd = VIRTUAL(memfd_create, "sparse", 0);
  CHECK(VIRTUAL(write, fd, NULL, 1) == -EFAULT);
  CHECK(VIRTUAL(ftruncate, fd, 10000) == 0);
  CHECK(bailed(VIRTUAL(lseek, fd, 0, SEEK_HOLE), "looks for holes"));
}
