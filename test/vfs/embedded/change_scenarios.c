// Scenarios about other processes: plain forks, mutators, and strangers.

#include "scenario.h"

#include <signal.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/wait.h>

static bool is_stale(void) { return next_run_revalidated().checkpoint_is_stale; }

// What the host does between two runs when no revalidation is due.
static bool is_stale_at_once(void) { return vfs_may_be_stale() ? is_stale() : (next_run(), false); }

// Workers share the profile, and nothing else. Returns the function's result.
static int in_a_worker(int (*work)(void)) {
  static struct control_observations *shared;
  if (!shared)
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (!fork()) {
    observations = *shared;
    start_vfs("input", false);
    vfs_describe(&observations);
    int result = work();
    *shared = observations;
    _exit(10 + result);
  }
  int wait_status;
  CHECK(wait(&wait_status) > 0 && WEXITSTATUS(wait_status) >= 10);
  return WEXITSTATUS(wait_status) - 10;
}

SCENARIO(a_file_that_start_up_read_makes_it_stale) {
  write_file("config", "abc", 3);
  start_vfs("input", false);
  CHECK(holds("config", "abc"));
  checkpoint();
  CHECK(!is_stale());
  write_file("config", "abd", 3);
  struct vfs_changes changes = next_run_revalidated();
  CHECK(changes.checkpoint_is_stale && ends_with(changes.read_only_path, "/config"));
}

SCENARIO(files_that_every_start_rewrites_leave_it_fresh) {
  write_file("log", "old\n", 4);
  write_file("old.pid", "1", 1);
  write_file("output", "1", 1);
  start_vfs("input", false);
  CHECK(VIRTUAL(stat, "output", &status) == 0 && holds("old.pid", "1"));
  CHECK(VIRTUAL(creat, "old.pid", 0666) == 3 && VIRTUAL(write, 3, "22", 2) == 2);
  CHECK(VIRTUAL(creat, "new.pid", 0666) == 4 && VIRTUAL(write, 4, "22", 2) == 2);
  CHECK(VIRTUAL(open, "log", O_WRONLY | O_APPEND) == 5 && VIRTUAL(write, 5, "up\n", 3) == 3);
  CHECK(VIRTUAL(open, "errors", O_WRONLY | O_APPEND | O_CREAT, 0666) == 6);
  checkpoint();
  CHECK(VIRTUAL(creat, "output", 0666) == 7);
  for (int i = 0; i < 5; i++) {
    const char *names[] = {"log", "old.pid", "new.pid", "errors", "output"};
    for (size_t j = 0; j < 5; j++) write_file(names[j], &"54321"[i], 5 - i);
    if (i == 2) CHECK(unlink("new.pid") == 0);
    struct vfs_changes changes = next_run_revalidated();
    CHECK(!changes.checkpoint_is_stale && !changes.read_only_path && holds("output", &"54321"[i]));
    CHECK(holds("old.pid", "22") && holds("new.pid", "22") && holds("log", "old\nup\n"));
  }
}

static int make_a_folder(void) {
  long result = VIRTUAL(mkdir, "cache", 0700);
  CHECK(result == (access("cache", F_OK) ? 0 : -EEXIST));
  checkpoint();
  mkdir("cache", 0700);
  return is_stale();
}

// Plain forks take another path once the first of them has made the folder.
SCENARIO(a_name_that_is_no_longer_free_makes_it_stale_once) {
  CHECK(in_a_worker(make_a_folder) && !in_a_worker(make_a_folder));
}

// Takes a lock file, or clears up the one that it finds. Returns whether it had the lock.
static bool pass_the_lock(void) {
  bool is_taken = VIRTUAL(open, "lock", O_WRONLY | O_CREAT | O_EXCL, 0600) >= 0;
  CHECK(VIRTUAL(unlink, "lock") == 0);
  return is_taken;
}

SCENARIO(a_lock_file_that_a_crash_left_is_really_removed) {
  setup.set_up_began = 1;
  start();
  CHECK(pass_the_lock() && vfs_finish_run() == 0);
  write_file("lock", "", 0);
  // A run that only replaces the file hides nothing from the next.
  CHECK(!is_stale() && VIRTUAL(unlink, "lock") == 0 && pass_the_lock() && vfs_finish_run() == 0);
  next_run();
  CHECK(!pass_the_lock() && bailed(vfs_finish_run(), "earlier process"));
  // If the plain fork does not remove it either, it would be no use to bail again.
  CHECK(!is_stale() && !pass_the_lock() && vfs_finish_run() == 0);
}

SCENARIO(a_start_up_that_met_such_a_file_is_stale_once_it_is_gone) {
  setup.set_up_began = 1;
  write_file("lock", "", 0);
  start_vfs("input", false);
  CHECK(!pass_the_lock());
  checkpoint();
  CHECK(bailed(vfs_finish_run(), "earlier process") && unlink("lock") == 0 && is_stale());
}

enum { KEPT, STALE, ENDED_BEFORE };

static int read_the_state(void) {
  long fd = VIRTUAL(open, "state", O_RDONLY);
  bool has_read = fd != CALL_NEEDS_INPUT && VIRTUAL(read, fd, buffer, 99) > 0;
  checkpoint();
  CHECK(VIRTUAL(creat, "state", 0666) >= 0);
  CHECK(write(open("state", O_WRONLY | O_APPEND), "x", 1) == 1);
  bool is_lost = is_stale();
  CHECK(is_lost == has_read);
  return is_lost ? STALE : ENDED_BEFORE;
}

SCENARIO(start_up_learns_to_end_before_a_file_that_keeps_changing) {
  write_file("state", "x", 1);
  CHECK(in_a_worker(read_the_state) == STALE && in_a_worker(read_the_state) == STALE);
  CHECK(in_a_worker(read_the_state) == ENDED_BEFORE);
}

SCENARIO(a_mutator_writes_a_companion_for_each_input) {
  setup.has_mutator = true;
  start();
  CHECK(VIRTUAL(open, "companion", O_RDONLY) == -ENOENT);
  for (int i = 0; i < 500; i++) {
    char text[16];
    int bytes = snprintf(text, sizeof text, "%d", i);
    write_file(i % 3 ? "companion" : "draft", text, bytes);
    if (i % 3 == 0) CHECK(rename("draft", "companion") == 0);
    CHECK(vfs_may_be_stale());
    struct vfs_changes changes = next_run_revalidated();
    CHECK(!changes.checkpoint_is_stale && !changes.read_only_path && holds("companion", text));
  }
}

SCENARIO(without_a_mutator_no_run_waits_for_the_disk) {
  write_file("config", "x", 1);
  start();
  CHECK(holds("config", "x") && VIRTUAL(creat, "output", 0666) >= 0 && !is_stale());
  CHECK(!vfs_may_be_stale());
}

static volatile char *map_shared_file(void) {
  write_file("shared", "a", 1);
  int fd = open("shared", O_RDWR);
  volatile char *shared = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  // Only the first store to a page moves the file's times.
  shared[0] = 'b';
  CHECK(close(fd) == 0 && usleep(50000) == 0);
  return shared;
}

SCENARIO(a_store_through_another_mapping_is_noticed) {
  volatile char *shared = map_shared_file();
  start();
  CHECK(holds("shared", "b") && !is_stale());
  shared[0] = 'c';
  CHECK(!is_stale() && holds("shared", "c"));
  shared[0] = 'd';
  next_run();
  CHECK(holds("shared", "d"));
}

SCENARIO(a_mutators_store_reaches_the_very_next_run) {
  volatile char *shared = map_shared_file();
  setup.has_mutator = true;
  start_vfs("input", false);
  CHECK(holds("shared", "b"));
  checkpoint();
  CHECK(!is_stale_at_once() && !is_stale_at_once());
  shared[0] = 'c';
  CHECK(is_stale_at_once());
}

SCENARIO(a_mutator_may_share_what_start_up_made) {
  setup.has_mutator = true;
  start_vfs("input", false);
  CHECK(VIRTUAL(open, "companion", O_RDWR | O_CREAT | O_TRUNC, 0600) == 3);
  CHECK(bailed(vfs_descriptor_to_map(3, PROT_WRITE, MAP_SHARED), "mutator"));
  checkpoint();
  CHECK(!is_stale_at_once() && holds("companion", ""));
  write_file("companion", "x", 1);
  CHECK(!is_stale_at_once() && bailed(VIRTUAL(read, 3, buffer, 1), "mutator"));
}

SCENARIO(every_one_of_many_files_is_compared_in_turn) {
  enum { FILES = 1000 };
  char name[16];
  start_vfs("input", false);
  for (int i = 0; i < FILES; i++) {
    snprintf(name, sizeof name, "%d", i);
    write_file(name, "x", 1);
    CHECK(holds(name, "x"));
  }
  checkpoint();
  write_file(name, "y", 1);
  int passes = 1;
  while (!is_stale()) CHECK(++passes <= 64);
  CHECK(passes > 1);
}

// Holds a lock of either kind on bytes 10 to 19 of "table" until it is killed.
static pid_t start_holder(void) {
  int ends[2];
  CHECK(pipe(ends) == 0);
  pid_t holder = fork();
  if (!holder) {
    int fd = open("table", O_RDWR);
    struct flock range = {.l_type = F_WRLCK, .l_start = 10, .l_len = 10};
    CHECK(flock(fd, LOCK_SH) == 0 && fcntl(fd, F_SETLK, &range) == 0 && close(ends[1]) == 0);
    alarm(60);
    pause();
  }
  CHECK(close(ends[1]) == 0 && read(ends[0], buffer, 1) == 0 && close(ends[0]) == 0);
  return holder;
}

static void stop_holder(pid_t holder) { CHECK(kill(holder, SIGKILL) == 0 && wait(NULL) == holder); }

SCENARIO(locks_of_other_processes_are_seen) {
  write_file("table", "", 0);
  pid_t holder = start_holder();
  start_vfs("input", false);
  CHECK(VIRTUAL(open, "table", O_RDWR) == 3);
  CHECK(bailed(VIRTUAL(flock, 3, LOCK_EX | LOCK_NB), "another process"));
  checkpoint();
  struct flock whole = {.l_type = F_RDLCK}, head = {.l_type = F_WRLCK, .l_len = 10}, found = whole;
  CHECK(VIRTUAL(flock, 3, LOCK_EX | LOCK_NB) == -EWOULDBLOCK && VIRTUAL(flock, 3, LOCK_SH) == 0);
  CHECK(VIRTUAL(fcntl, 3, F_SETLK, &whole) == -EAGAIN && VIRTUAL(fcntl, 3, F_SETLK, &head) == 0);
  CHECK(VIRTUAL(fcntl, 3, F_GETLK, &found) == 0 && found.l_pid == holder && found.l_start == 10);
  CHECK(bailed(VIRTUAL(flock, 3, LOCK_EX), "waits"));
  CHECK(bailed(VIRTUAL(fcntl, 3, F_SETLKW, &whole), "waits"));
  stop_holder(holder);
  next_run();
  CHECK(VIRTUAL(flock, 3, LOCK_EX) == 0 && VIRTUAL(fcntl, 3, F_SETLK, &whole) == 0);
  // The run's own locks keep nobody else out.
  stop_holder(start_holder());
}

static void lose_a_lock_of_start_up(void) {
  start_vfs("input", false);
  CHECK(VIRTUAL(open, "table", O_WRONLY | O_CREAT, 0600) == 3 && VIRTUAL(flock, 3, LOCK_EX) == 0);
  checkpoint();
  write_file("table", "", 0);
  CHECK(!is_stale());
  pid_t holder = start_holder();
  CHECK(is_stale());
  stop_holder(holder);
}

SCENARIO(a_lock_of_start_up_is_stale_once_another_process_has_it) {
  write_file("table", "", 0);
  lose_a_lock_of_start_up();
}

SCENARIO(so_is_a_lock_on_a_file_that_start_up_created) { lose_a_lock_of_start_up(); }

SCENARIO(an_inherited_pipe_without_a_reader_is_left_to_the_kernel) {
  int ends[2];
  CHECK(pipe(ends) == 0);
  start();
  CHECK(VIRTUAL(write, ends[1], "x", 1) == 1 && close(ends[0]) == 0);
  next_run();
  CHECK(bailed(VIRTUAL(write, ends[1], "x", 1), "refuse"));
}
