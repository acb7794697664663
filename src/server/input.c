#include "server/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bytes.h"

// The engine's segment for a target that reads it.
struct segment {
  uint32_t bytes;
  uint8_t data[];
};

struct input input;

static enum {
  ROUTE_UNKNOWN,  // Until the first request.
  ROUTE_TAKEN,    // The engine's calls end here.
  ROUTE_READ_BACK,
  ROUTE_SEGMENT,
} route;

static int stdin_fd = -1;  // The engine's, if the input is standard input.
static struct segment *segment;
static size_t segment_capacity;
static bool was_written_by_engine;

static struct {
  char spelling[PATH_MAX];  // The engine's name for the file, once it has used one.
  mode_t mode;
  int stand_in_fd;  // What the engine gets in its place.
  bool may_exist;
} file = {.mode = 0600, .stand_in_fd = -1, .may_exist = true};

// The input that is being written over the one before.
static struct {
  size_t bytes;
  bool differs, is_complete;
  uint8_t *overflow;  // Holds it instead of the control block if it is too long for that.
} draft;

static bool is_touched;  // A try may have changed the segment.

static struct {
  struct input input;
  uint8_t *copy;
} displaced;

static void *checked(void *block) {
  if (!block) abort();
  return block;
}

static void begin_draft(void) {
  free(draft.overflow);
  draft = (__typeof__(draft)){.differs = !input.fits_a_worker};
}

static void extend_draft(const void *data, size_t bytes) {
  size_t end = draft.bytes + bytes;
  if (end > control->setup.input_capacity) {
    bool is_first = !draft.overflow;
    draft.overflow = checked(realloc(draft.overflow, end));
    if (is_first) memcpy(draft.overflow, control->input, draft.bytes);
  }
  uint8_t *place = (draft.overflow ? draft.overflow : control->input) + draft.bytes;
  draft.differs = draft.differs || draft.overflow || memcmp(place, data, bytes) != 0;
  if (draft.differs) memcpy(place, data, bytes);
  draft.bytes = end;
}

static void end_draft(void) {
  draft.is_complete = true;
  input = (struct input){draft.overflow ? draft.overflow : control->input, draft.bytes,
                         !draft.overflow, !draft.differs && draft.bytes == input.bytes};
}

static void replace(const void *data, size_t bytes) {
  begin_draft();
  extend_draft(data, bytes);
  end_draft();
}

void input_start(const struct link_launch *launch) {
  if (route == ROUTE_TAKEN) input_make_real();
  route = ROUTE_UNKNOWN;
  stdin_fd = launch->stdin_fd;
  was_written_by_engine = false;
}

static bool attach_segment(int id) {
  struct shmid_ds status;
  if (segment) shmdt(segment);
  segment = shmctl(id, IPC_STAT, &status) == 0 ? shmat(id, NULL, 0) : NULL;
  if ((intptr_t)segment == -1) segment = NULL;
  if (segment) segment_capacity = status.shm_segsz - sizeof *segment;
  return segment != NULL;
}

static bool is_special_file(void) {
  struct stat status;
  return stdin_fd < 0 && lstat(control->setup.input_path, &status) == 0 && !S_ISREG(status.st_mode);
}

static void read_back(void) {
  uint8_t block[1 << 16];
  int fd = stdin_fd >= 0 ? stdin_fd : open(control->setup.input_path, O_RDONLY | O_CLOEXEC);
  begin_draft();
  for (ssize_t got; (got = pread(fd, block, sizeof block, (off_t)draft.bytes)) > 0;)
    extend_draft(block, got);
  end_draft();
  input.fits_a_worker &= fd >= 0;
  if (fd >= 0 && fd != stdin_fd) close(fd);
}

// The engine delivers the input once, by the route that the main target has chosen.
bool input_take_over(const struct server *server) {
  const struct link_launch *launch = &server->shared->launch;
  if (launch->input_is_in_memory) {
    if (!attach_segment(launch->input_id)) return false;
    route = ROUTE_SEGMENT;
  }
  if (route != ROUTE_UNKNOWN) return true;
  if (is_special_file()) return false;
  if (file.stand_in_fd < 0) file.stand_in_fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
  read_back();
  route = was_written_by_engine && file.stand_in_fd >= 0 ? ROUTE_TAKEN : ROUTE_READ_BACK;
  return true;
}

// The engine may spell it relative to its working directory, which it never changes.
static bool is_input_path(const char *path) {
  if (!path) return false;  // The afl-tmin of 5.02c unlinks NULL as it exits.
  if (file.spelling[0]) return strcmp(path, file.spelling) == 0;
  const char *whole = control->setup.input_path;
  char folder[PATH_MAX] = "";
  if (*path != '/' && !getcwd(folder, sizeof folder)) return false;
  const char *rest = string_after(whole, folder);
  if (!*whole || !rest || strcmp(rest + (*path != '/' && *rest == '/'), path) != 0) return false;
  memcpy(file.spelling, path, strlen(path) + 1);
  return true;
}

int input_takes_open(const char *path, mode_t mode) {
  if (stdin_fd >= 0 || !is_input_path(path)) return -1;
  was_written_by_engine = true;
  file.mode = mode;
  if (route != ROUTE_TAKEN) return -1;
  begin_draft();
  return file.stand_in_fd;
}

// That is also how the engine cleans up at its end.
bool input_takes_unlink(const char *path) {
  if (route != ROUTE_TAKEN || stdin_fd >= 0 || !is_input_path(path)) return false;
  bool may_exist = file.may_exist;
  file.may_exist = false;
  return !may_exist;
}

// For standard input the engine seeks, writes, truncates and seeks again.
bool input_takes_rewind(int fd) { return fd == stdin_fd && route == ROUTE_TAKEN; }

bool input_takes_write(int fd, const void *buffer, size_t bytes) {
  if (route != ROUTE_TAKEN || (fd != stdin_fd && fd != file.stand_in_fd)) return false;
  if (fd == stdin_fd && draft.is_complete) begin_draft();
  extend_draft(buffer, bytes);
  return true;
}

bool input_takes_truncation(int fd) {
  if (fd != stdin_fd) return false;
  was_written_by_engine = true;
  if (route != ROUTE_TAKEN) return false;
  if (draft.is_complete) begin_draft();
  end_draft();
  return true;
}

bool input_takes_close(int fd) {
  if (fd == stdin_fd && getpid() == control->setup.engine_pid) stdin_fd = -1;
  if (fd != file.stand_in_fd || fd < 0) return false;
  end_draft();
  return true;
}

void input_accept(void) {
  is_touched = false;
  if (route == ROUTE_READ_BACK) read_back();
  if (route == ROUTE_SEGMENT) replace(segment->data, min_size(segment->bytes, segment_capacity));
}

void input_pass(void) {
  if (route == ROUTE_TAKEN) input_make_real();
}

static bool fill(int fd) {
  for (size_t done = 0; done < input.bytes;) {
    ssize_t wrote = pwrite(fd, input.data + done, input.bytes - done, (off_t)done);
    if (wrote < 0 && errno != EINTR) return false;
    if (wrote > 0) done += wrote;
  }
  return ftruncate(fd, (off_t)input.bytes) == 0;
}

static bool write_file(void) {
  const char *path = control->setup.input_path;
  bool is_kept = control->setup.keep_input_file;
  const int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (is_kept ? 0 : O_EXCL);
  if (!is_kept && file.may_exist) unlink(path);
  int fd = open(path, flags, file.mode);
  // A run may have left something else there.
  if (fd < 0 && !is_kept && unlink(path) == 0) fd = open(path, flags, file.mode);
  file.may_exist = true;
  bool is_written = fd >= 0 && fill(fd);
  if (fd >= 0) close(fd);
  return is_written;
}

void input_refresh(void) {
  if (route == ROUTE_SEGMENT && is_touched) {
    segment->bytes = min_size(input.bytes, segment_capacity);
    memcpy(segment->data, input.data, segment->bytes);
  }
  if (route == ROUTE_SEGMENT) is_touched = true;
}

bool input_make_real(void) {
  bool is_as_sent = route != ROUTE_TAKEN && !is_touched;
  input_refresh();
  is_touched = true;
  if (is_as_sent || route == ROUTE_SEGMENT || route == ROUTE_UNKNOWN) return true;
  if (stdin_fd >= 0) return fill(stdin_fd) && lseek(stdin_fd, 0, SEEK_SET) == 0;
  return !control->setup.input_path[0] || write_file();
}

void input_substitute(const uint8_t *data, size_t bytes) {
  displaced.input = input;
  displaced.copy = memcpy(checked(malloc(input.bytes + 1)), input.data, input.bytes);
  replace(data, bytes);
  is_touched = true;
}

void input_end_substitution(void) {
  replace(displaced.copy, displaced.input.bytes);
  input.is_repeat = displaced.input.is_repeat;
  free(displaced.copy);
  is_touched = true;
}
