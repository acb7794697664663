// differential MIX FIRST_SEED ROUNDS [start-up]: compares the VFS with the kernel over random
// calls.
//
// Every round is one run. The VFS only rewinds, while the kernel's side is built again from
// nothing. With `start-up`, every round is a process with a random start-up instead. Its first runs
// are in the VFS alone, and its last must still match a kernel that has seen only start-up.

#include "lockstep.h"

#include <sys/mman.h>
#include <sys/wait.h>

enum { STEPS_PER_ROUND = 120, MOST_STEPS = 6 };
enum {
  SERVERS_INPUT_FD = FIRST_PRIVATE_FD + 99
};  // The stock server keeps the file, and its locks.

static const struct {
  const char *name;
  step *steps[MOST_STEPS];
} mixes[] = {
    {"files", {file_step, file_step, file_step, file_step, descriptor_step, name_step}},
    {"names", {name_step, name_step, name_step, name_step, descriptor_step, file_step}},
    {"events", {event_step, event_step, event_step, event_step, event_step, descriptor_step}},
    {"local",
     {local_socket_step, local_socket_step, local_socket_step, local_socket_step, local_socket_step,
      event_step}},
    {"loopback",
     {loopback_step, loopback_step, loopback_step, loopback_step, loopback_step, event_step}},
};

static void build_tree(const char *root) {
  umask(022);
  CHECK(mkdir(root, 0755) == 0 && chdir(root) == 0);
  CHECK(mkdir("d", 0755) == 0 && mkdir("d/d", 0755) == 0 && mkdir("e", 0755) == 0);
  write_file("a", noise, 10000);
  write_file("b", noise + 1, 5);
  write_file("d/a", noise + 2, 4096);
  CHECK(chmod("b", 0444) == 0 && link("d/a", "d/b") == 0);
  CHECK(symlink("d/a", "l") == 0 && symlink("d", "m") == 0 && symlink("x", "d/l") == 0);
}

// Opens each folder up first, since a round may have locked it.
static void remove_tree(int parent, const char *name) {  // NOLINT(misc-no-recursion)
  static const char *const names[] = {"a", "b", "d", "e", "l", "m", "x", "y", "input"};
  if (unlinkat(parent, name, 0) == 0 || errno == ENOENT) return;
  CHECK(fchmodat(parent, name, 0700, 0) == 0);
  int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  CHECK(folder >= 0);
  for (size_t i = 0; i < COUNT_OF(names); i++) remove_tree(folder, names[i]);
  CHECK(close(folder) == 0 && unlinkat(parent, name, AT_REMOVEDIR) == 0);
}

static void reset_descriptors(const char *input) {
  CHECK(close_range(0, FIRST_PRIVATE_FD - 1, 0) == 0);
  CHECK(open(input, O_RDWR) == 0 && open("/dev/null", O_RDWR) == 1 && dup(1) == 2);
}

// What a program might do before it looks at its input. `make` is the kernel or the VFS.
static void start_up(long (*make)(const struct call *call)) {
  char bytes[100];
  CHECK(make(CALL(open, "a", O_RDONLY)) == 3 && make(CALL(read, 3, bytes, sizeof bytes)) == 100);
  CHECK(make(CALL(open, "d", O_RDONLY | O_CLOEXEC)) == 4 && make(CALL(dup, 3)) == 5);
  CHECK(make(CALL(umask, 027)) == 022);
}

static long call_kernel(const struct call *c) {
  return syscall(c->number, c->arg[0], c->arg[1], c->arg[2]);
}

static const char *input;
static size_t input_bytes;

static void begin_round(uint64_t seed) {
  lockstep_begin_round(seed);
  input_bytes = any_size();
  input = any_data();
  CHECK(close_range(3, FIRST_PRIVATE_FD - 1, 0) == 0);
  remove_tree(AT_FDCWD, real_root);
  build_tree(real_root);
  write_file("input", input, input_bytes);
  reset_descriptors("input");
  CHECK(dup2(0, SERVERS_INPUT_FD) == SERVERS_INPUT_FD);
  start_up(call_kernel);
  sockets_begin_round();
}

// Returns false if a call bailed.
static bool take_steps(step *const *steps, int count) {
  if (setjmp(round_end)) return false;
  for (int i = 0; i < count; i++) steps[below(MOST_STEPS)]();
  return true;
}

static void run(step *const *steps) {
  vfs_begin_run((const uint8_t *)input, input_bytes);
  take_steps(steps, STEPS_PER_ROUND);
  vfs_rewind();
}

static void start_virtual_side(void) {
  CHECK(chdir(virtual_root) == 0);
  umask(022);
  reset_descriptors("a");
  start_vfs("input", true);
  start_up(vfs_call);
}

static void run_round_with_start_up(step *const *steps, uint64_t seed) {
  int status;
  if (fork()) {
    CHECK(wait(&status) > 0 && status == 0);
    return;
  }
  start_virtual_side();
  begin_round(seed);
  if (!take_steps(steps, (int)below(STEPS_PER_ROUND))) _exit(0);
  CHECK(!vfs_checkpoint());
  for (int left = 2; left >= 0; left--) {
    note("a run begins\n");
    is_virtual_only = left;
    run(steps);
  }
  _exit(0);
}

static void run_round(step *const *steps, uint64_t seed) {
  begin_round(seed);
  run(steps);
  if (seed % 8) return;
  // Also shows that nothing has reached the disk.
  struct vfs_changes changes = vfs_revalidate();
  CHECK(!changes.checkpoint_is_stale && !changes.read_only_path);
}

int main(int argc, char **argv) {
  CHECK(argc == 4 || argc == 5);
  size_t mix = 0;
  while (strcmp(mixes[mix].name, argv[1])) CHECK(++mix < COUNT_OF(mixes));
  uint64_t first_seed = strtoul(argv[2], NULL, 10), rounds = strtoul(argv[3], NULL, 10);

  report_fd = fcntl(STDOUT_FILENO, F_DUPFD, FIRST_PRIVATE_FD);
  for (size_t i = 0; i < sizeof noise; i++) noise[i] = (char)(1 + below(255));
  cliff = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  cliff += 4096;
  CHECK(mprotect(cliff, 4096, PROT_NONE) == 0);
  CHECK(getcwd(real_root, PATH_MAX - 16) && getcwd(virtual_root, PATH_MAX - 16));
  strncat(real_root, "/real", 16);
  strncat(virtual_root, "/virtual", 16);

  build_tree(virtual_root);
  lockstep_start();
  if (argc == 4) {
    start_virtual_side();
    CHECK(!vfs_checkpoint());
  }
  for (uint64_t i = 0; i < rounds; i++)
    (argc == 4 ? run_round : run_round_with_start_up)(mixes[mix].steps, first_seed + i);
  lockstep_report();
  return 0;
}
