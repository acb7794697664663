// Scenarios about set-up and start-up, and about what becomes of them in the runs.

#include "scenario.h"

#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <time.h>

#include "vfs/host.h"

static int64_t tick(void) {
  struct timespec first, now;
  clock_gettime(CLOCK_REALTIME, &first);
  do clock_gettime(CLOCK_REALTIME_COARSE, &now);
  while (now.tv_sec == first.tv_sec ? now.tv_nsec <= first.tv_nsec : now.tv_sec < first.tv_sec);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

SCENARIO(start_up_ends_only_at_the_inputs_bytes_or_size) {
  start_vfs("input", true);
  CHECK(VIRTUAL(access, "input", R_OK) == 0 && VIRTUAL(open, "./input", O_RDWR) == 3);
  CHECK(VIRTUAL(dup, 0) == 4 && VIRTUAL(ioctl, 0, TCGETS, buffer) == -ENOTTY);
  CHECK(VIRTUAL(lseek, 3, 4, SEEK_SET) == 4 && VIRTUAL(lseek, 0, 0, SEEK_CUR) == 0);
  CHECK(VIRTUAL(open, "/dev/urandom", O_RDONLY) == 5 && VIRTUAL(read, 5, buffer, 9) == 9);
  CHECK(VIRTUAL(creat, "copy", 0600) == 6 && VIRTUAL(flock, 3, LOCK_EX) == 0);
  may_draw = false;
  const struct call *refused[] = {
      CALL(stat, "./input", &status),
      CALL(stat, "/dev/stdin", &status),
      CALL(statx, 0, "", AT_EMPTY_PATH, STATX_SIZE, buffer),
      CALL(fstat, 4, &status),
      CALL(read, 0, buffer, 1),
      CALL(lseek, 3, 0, SEEK_END),
      CALL(ioctl, 3, FIONREAD, buffer),
      CALL(write, 3, "x", 1),
      CALL(ftruncate, 3, 0),
      CALL(creat, "input", 0600),
      CALL(sendfile, 6, 3, NULL, 9),
      CALL(utimensat, 3, NULL, NULL, 0),
      CALL(read, 5, buffer, 9),
  };
  for (size_t i = 0; i < sizeof refused / sizeof(void *); i++)
    CHECK(vfs_call(refused[i]) == CALL_NEEDS_INPUT);
  CHECK(vfs_descriptor_to_map(0, PROT_READ, MAP_PRIVATE) == CALL_NEEDS_INPUT);
  checkpoint();
  for (int run = 0; run < 3; run++, next_run()) {
    CHECK(VIRTUAL(access, "input", R_OK) == 0 && !vfs_has_read_input());
    CHECK(VIRTUAL(read, 3, buffer, 99) == sizeof input - 4 && vfs_has_read_input());
    CHECK(VIRTUAL(read, 4, buffer, 99) == sizeof input && VIRTUAL(read, 0, buffer, 99) == 0);
  }
}

SCENARIO(set_up_finds_standard_input_empty) {
  begin_set_up("input", true);
  CHECK(VIRTUAL(read, 0, buffer, 9) == 0 && VIRTUAL(fstat, 0, &status) == 0 && !status.st_size);
  CHECK(VIRTUAL(lseek, 0, 5, SEEK_SET) == 5 && VIRTUAL(dup, 0) == 3 && VIRTUAL(close, 0) == 0);
  // In the stock server such a mapping would show each later input.
  CHECK(vfs_descriptor_to_map(3, PROT_READ, MAP_SHARED) == CALL_NEEDS_INPUT);
  CHECK(!vfs_pass_fork());
  checkpoint();
  CHECK(VIRTUAL(read, 3, buffer, 99) == sizeof input);
}

SCENARIO(set_up_finds_no_input_file) {
  write_file("input", "left over", 9);
  begin_set_up("input", false);
  CHECK(VIRTUAL(open, "input", O_RDONLY) == -ENOENT);
  CHECK(VIRTUAL(creat, "input", 0600) == CALL_NEEDS_INPUT && !vfs_pass_fork());
  CHECK(VIRTUAL(open, "input", O_RDONLY) == 3);
}

SCENARIO(set_up_makes_again_what_the_stock_server_made) {
  write_file("older", "kept", 4);
  write_file("journal", "old\n", 4);
  setup.set_up_began = tick();
  write_file("lock", "", 0);
  write_file("log", "up\n", 3);
  write_file("journal", "old\nup\n", 7);
  CHECK(mkdir("work", 0700) == 0);
  setup.set_up_ended = tick();
  write_file("newer", "kept", 4);
  begin_set_up("input", false);
  const int exclusive = O_WRONLY | O_CREAT | O_EXCL;
  CHECK(VIRTUAL(open, "lock", exclusive, 0600) == 3 && VIRTUAL(mkdir, "work", 0700) == 0);
  CHECK(VIRTUAL(open, "log", O_WRONLY | O_CREAT | O_APPEND, 0600) == 4);
  CHECK(VIRTUAL(write, 4, "up\n", 3) == 3 && holds("log", "up\n"));
  CHECK(VIRTUAL(open, "journal", O_WRONLY | O_CREAT | O_APPEND, 0600) == 5);
  CHECK(VIRTUAL(write, 5, "up\n", 3) == 3 && holds("journal", "old\nup\n"));
  CHECK(VIRTUAL(open, "older", exclusive) == -EEXIST &&
        VIRTUAL(open, "newer", exclusive) == -EEXIST);
  CHECK(!vfs_pass_fork());
  checkpoint();
  CHECK(unlink("lock") == 0 && rmdir("work") == 0 && !next_run_revalidated().checkpoint_is_stale);
}

SCENARIO(the_stock_server_keeps_its_files_and_locks) {
  struct flock whole = {.l_type = F_WRLCK};
  int ends[2];
  write_file("table", "", 0);
  int real = open("table", O_RDWR | O_CLOEXEC), server = fcntl(real, F_DUPFD, FIRST_PRIVATE_FD);
  CHECK(close(real) == 0 && flock(server, LOCK_EX) == 0);
  begin_set_up("input", false);
  CHECK(VIRTUAL(open, "table", O_RDWR) == 3 && VIRTUAL(flock, 3, LOCK_EX | LOCK_NB) == 0);
  CHECK(VIRTUAL(creat, "records", 0600) == 4 && VIRTUAL(fcntl, 4, F_SETLK, &whole) == 0);
  CHECK(VIRTUAL(pipe2, ends, O_NONBLOCK) == 0 && !vfs_pass_fork());
  checkpoint();
  for (int run = 0; run < 3; run++, next_run()) {
    CHECK(VIRTUAL(fcntl, 4, F_SETLK, &whole) == -EAGAIN);
    CHECK(VIRTUAL(close, ends[1]) == 0 && VIRTUAL(read, ends[0], buffer, 1) == -EAGAIN);
    long second = VIRTUAL(open, "table", O_RDONLY);
    CHECK(VIRTUAL(flock, second, LOCK_SH | LOCK_NB) == -EWOULDBLOCK);
    CHECK(VIRTUAL(flock, 3, LOCK_UN) == 0 && VIRTUAL(flock, second, LOCK_EX | LOCK_NB) == 0);
  }
}

SCENARIO(start_up_is_heard_in_every_run_and_set_up_in_none) {
  int log = open("log", O_WRONLY | O_CREAT | O_APPEND, 0600);
  begin_set_up("input", false);
  CHECK(VIRTUAL(write, log, "set ", 4) == 4 && !vfs_pass_fork() &&
        VIRTUAL(write, log, "a", 1) == 1);
  checkpoint();
  for (int run = 0; run < 2; run++, next_run()) {
    CHECK(VIRTUAL(write, log, "b", 1) == 1 && VIRTUAL(fstat, log, &status) == 0);
    CHECK(status.st_size == 2 * run + 2 && VIRTUAL(lseek, log, 0, SEEK_CUR) == status.st_size);
    vfs_commit();
  }
  CHECK(read(open("log", O_RDONLY), buffer, 99) == 4 && !memcmp(buffer, "abab", 4));
}

SCENARIO(a_large_start_up_costs_the_runs_nothing) {
  start_vfs("input", false);
  CHECK(VIRTUAL(open, "large", O_RDWR | O_CREAT, 0600) == 3);
  memset(buffer, 'x', sizeof buffer);
  for (int i = 0; i < 32; i++) CHECK(VIRTUAL(write, 3, buffer, sizeof buffer) == sizeof buffer);
  checkpoint();
  size_t before = mapped_bytes;
  for (int run = 0; run < 100; run++, next_run()) {
    CHECK(VIRTUAL(pread64, 3, buffer, 3, 5000000) == 3 && !memcmp(buffer, "xxx", 3));
    CHECK(VIRTUAL(pwrite64, 3, "y", 1, 5000001) == 1 &&
          VIRTUAL(pread64, 3, buffer, 3, 5000000) == 3);
    CHECK(!memcmp(buffer, "xyx", 3) && mapped_bytes <= before + (2 << 20));
    if (run % 2) CHECK(VIRTUAL(ftruncate, 3, 0) == 0 && holds("large", ""));
  }
}

SCENARIO(thousands_of_descriptors_are_restored) {
  enum { PAIRS = 3000 };
  static int ends[PAIRS][2];
  start_vfs("input", false);
  vfs_set_descriptor_limit(4 * PAIRS);
  for (int i = 0; i < PAIRS; i++) {
    CHECK(
        !(i % 2 ? VIRTUAL(pipe, ends[i]) : VIRTUAL(socketpair, AF_UNIX, SOCK_STREAM, 0, ends[i])));
    CHECK(VIRTUAL(write, ends[i][1], &i, sizeof i) == sizeof i);
  }
  checkpoint();
  for (int run = 0; run < 3; run++, next_run()) {
    for (int i = 0, got[2]; i < PAIRS; i++) {
      CHECK(VIRTUAL(read, ends[i][0], got, sizeof got) == sizeof i && got[0] == i);
      CHECK(VIRTUAL(write, ends[i][1], "later", 5) == 5);
      if (i % 3 == run) CHECK(VIRTUAL(close, ends[i][0]) == 0 && VIRTUAL(close, ends[i][1]) == 0);
    }
    CHECK(VIRTUAL(dup, 0) == ends[run][0]);
  }
}

SCENARIO(files_mapped_in_start_up_are_restored) {
  start_vfs("input", false);
  CHECK(VIRTUAL(open, "stored", O_RDWR | O_CREAT, 0600) == 3 && VIRTUAL(write, 3, "a", 1) == 1);
  CHECK(VIRTUAL(ftruncate, 3, 1 << 20) == 0 && VIRTUAL(creat, "written", 0600) == 4);
  CHECK(VIRTUAL(write, 4, "b", 1) == 1 && VIRTUAL(open, "written", O_RDONLY) == 5);
  int stand_in = (int)vfs_descriptor_to_map(3, PROT_WRITE, MAP_SHARED);
  volatile char *stored = mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_SHARED, stand_in, 0);
  stand_in = (int)vfs_descriptor_to_map(5, PROT_READ, MAP_PRIVATE);
  volatile char *written = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, stand_in, 0);
  stored[1] = 'c';
  checkpoint();
  for (int run = 0; run < 3; run++, next_run()) {
    CHECK(stored[0] == 'a' && stored[1] == 'c' && !stored[99999] && written[0] == 'b' &&
          !written[1]);
    stored[0] = stored[99999] = 'x';
    CHECK(VIRTUAL(pread64, 3, buffer, 1, 99999) == 1 && buffer[0] == 'x');
    CHECK(VIRTUAL(pwrite64, 4, "yz", 2, 0) == 2 && written[0] == 'y' && written[1] == 'z');
    CHECK(VIRTUAL(ftruncate, 3, 0) == 0 && bailed(VIRTUAL(ftruncate, 4, 0), "shortens"));
  }
}

SCENARIO(listings_and_kernel_files_stay_open) {
  write_file("first", "", 0);
  start_vfs("input", false);
  CHECK(VIRTUAL(open, ".", O_RDONLY) == 3 && VIRTUAL(getdents64, 3, buffer, 32) > 0);
  CHECK(VIRTUAL(open, "/proc/version", O_RDONLY) == 4 && VIRTUAL(read, 4, buffer, 6) == 6);
  checkpoint();
  long rest = VIRTUAL(getdents64, 3, buffer, 999);
  // A name that the target writes may come and go.
  CHECK(rest > 0 && VIRTUAL(creat, "output", 0600) == 5);
  write_file("output", "", 0);
  for (int run = 0; run < 3; run++) {
    CHECK(!next_run_revalidated().checkpoint_is_stale &&
          VIRTUAL(getdents64, 3, buffer, 999) == rest);
    CHECK(VIRTUAL(read, 4, buffer, 7) == 7 && !memcmp(buffer, "version", 7));
    CHECK(VIRTUAL(close, 3) == 0 && VIRTUAL(close, 4) == 0);
  }
  write_file("second", "", 0);
  CHECK(next_run_revalidated().checkpoint_is_stale);
}

SCENARIO(proc_shows_the_targets_pid_mappings_and_descriptors) {
  static char lines[100 * 100 + 1];
  for (size_t i = 0; i < 100; i++) snprintf(lines + 100 * i, 101, "%99zu\n", i);
  mappings = lines;
  start_vfs("input", false);
  vfs_set_pid(77);
  CHECK(VIRTUAL(readlink, "/proc/self", buffer, 99) == 2 && !memcmp(buffer, "77", 2));
  CHECK(VIRTUAL(open, "/proc/77/maps", O_RDONLY) == 3 && VIRTUAL(read, 3, buffer, 150) == 150);
  checkpoint();
  mappings = "";
  for (int run = 0; run < 3; run++, next_run()) {
    CHECK(VIRTUAL(read, 3, buffer, 9999) == 4050 && !memcmp(buffer, lines + 150, 4050));
    CHECK(VIRTUAL(close, 3) == 0 && VIRTUAL(open, "/proc/self/maps", O_RDONLY) == 3);
    CHECK(bailed(VIRTUAL(read, 3, buffer, 9), "worker") && stat("/proc/self/fd", &status) == 0);
    off_t expected = status.st_size ? 4 : 0;
    CHECK(VIRTUAL(stat, "/proc/self/fd", &status) == 0 && status.st_size == expected);
  }
}

SCENARIO(the_uptime_and_a_uuid_are_draws) {
  start_vfs("input", false);
  CHECK(VIRTUAL(open, "/proc/uptime", O_RDONLY) == 3);
  CHECK(VIRTUAL(open, "/proc/sys/kernel/random/uuid", O_RDONLY) == 4);
  may_draw = false;
  for (int fd = 3; fd <= 4; fd++) CHECK(VIRTUAL(read, fd, buffer, 99) == CALL_NEEDS_INPUT);
  checkpoint();
  char *rest, first[99] = "";
  CHECK(VIRTUAL(read, 3, buffer, 99) > 0);
  double lag = (double)host_clock(CLOCK_BOOTTIME) / 1e9 - strtod(buffer, &rest);
  CHECK(lag >= 0 && lag < 60 && rest[-3] == '.' && rest[0] == ' ' && strtod(rest, NULL) > 0);
  CHECK(VIRTUAL(read, 4, first, 98) == 37 && strspn(first, "0123456789abcdef-") == 36);
  CHECK(first[14] == '4' && strchr("89ab", first[19]) && VIRTUAL(read, 4, buffer, 99) == 0);
  next_run();
  CHECK(VIRTUAL(read, 4, buffer, 99) == 37 && memcmp(first, buffer, 37));
}

SCENARIO(only_set_up_may_read_the_status_of_the_process) {
  begin_set_up("input", false);
  CHECK(VIRTUAL(open, "/proc/self/status", O_RDONLY) == 3 && VIRTUAL(read, 3, buffer, 5) == 5);
  CHECK(!vfs_pass_fork() && bailed(VIRTUAL(read, 3, buffer, 5), "worker"));
  CHECK(bailed(VIRTUAL(open, "/proc/self/status", O_RDONLY), "worker"));
}

SCENARIO(a_new_user_and_root_last_as_long_as_their_phase) {
  uid_t user = geteuid();
  CHECK(mkdir("jail", 0755) == 0 && chmod("jail", 0755) == 0);
  write_file("jail/secret", "x", 1);
  const struct vfs_credentials stranger = {
      .user = user + 1, .real_user = user + 1, .group = 9999, .real_group = 9999};
  start_vfs("input", false);
  vfs_set_credentials(&(struct vfs_credentials){user, user, getegid(), getegid(),
                                                .capabilities = user ? 1 << CAP_SYS_CHROOT : -1UL});
  CHECK(VIRTUAL(chroot, "jail") == 0 && VIRTUAL(getcwd, buffer, 999) > 0);
  CHECK(!strncmp(buffer, "(unreachable)/", 14) && VIRTUAL(chdir, "/../..") == 0);
  checkpoint();
  for (int run = 0; run < 3; run++, next_run()) {
    CHECK(VIRTUAL(getcwd, buffer, 999) == 2 && holds("/secret", "x") &&
          VIRTUAL(mkdir, "/a", 0777) == 0);
    CHECK(VIRTUAL(chmod, "/a", 0777) == 0 && VIRTUAL(access, "/dev", F_OK) == -ENOENT);
    vfs_set_credentials(&stranger);
    CHECK(VIRTUAL(open, "/secret", O_RDONLY) == -EACCES && VIRTUAL(creat, "/b", 0600) == -EACCES);
    CHECK(VIRTUAL(chroot, "/a") == -EPERM && VIRTUAL(creat, "/a/b", 0600) == 3);
    CHECK(VIRTUAL(fstat, 3, &status) == 0 && status.st_uid == user + 1 && status.st_gid == 9999);
    // After seteuid, `access` still answers for the real user.
    struct vfs_credentials mixed = stranger;
    mixed.real_user = user;
    vfs_set_credentials(&mixed);
    CHECK(VIRTUAL(access, "/secret", R_OK) == 0 && VIRTUAL(open, "/secret", O_RDONLY) == -EACCES);
  }
}

static void check_inherited_duplicates(void) {
  write_file("config", "abcdef", 6);
  for (int fd = 3; fd < 43; fd += 2) CHECK(open("config", O_RDONLY) == fd && dup(fd) == fd + 1);
  start();
  for (int fd = 3; fd < 43; fd += 2) {
    CHECK(VIRTUAL(read, fd, buffer, 2) == 2 && VIRTUAL(lseek, fd + 1, 0, SEEK_CUR) == 2);
    CHECK(!(fcntl(fd, F_GETFL) & O_NONBLOCK));
  }
}

SCENARIO(inherited_duplicates_share_an_offset) { check_inherited_duplicates(); }

SCENARIO(inherited_duplicates_share_an_offset_without_kcmp) {
  struct sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_kcmp, 0, 1),
                                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps}) == 0);
  check_inherited_duplicates();
}

SCENARIO(a_start_up_past_the_quota_has_no_checkpoint) {
  start_vfs("input", false);
  long fd = VIRTUAL(creat, "large", 0666), result;
  mappable_bytes = 4 << 20;
  do result = VIRTUAL(write, fd, buffer, sizeof buffer);
  while (result > 0);
  CHECK(bailed(result, "memory limit") && vfs_checkpoint() && vfs_bail_code() == WHY_MEMORY_LIMIT);
}
