// Random calls on descriptors and on the data of files.

#include "lockstep.h"

#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

static off_t any_offset(void) {
  if (ONE_IN(12)) return ANY_OF(-1, -5000, 5L << 30, (5L << 30) + 4090, 1L << 40);
  return (off_t)(ONE_IN(3) ? below(20000) : any_size());
}

static bool is_real(int fd, mode_t type) {
  struct stat status;
  return fstat(fd, &status) == 0 && (status.st_mode & S_IFMT) == type;
}

static void open_something(void) {
  static const char *const paths[] = {"a",     "a",         "b",         "x",
                                      "y",     "d/a",       "d/b",       "input",
                                      "input", "/dev/null", "/dev/zero", "/dev/full"};
  const char *path = paths[below(COUNT_OF(paths))];
  int flags =
      (int)ANY_OF(O_RDONLY, O_WRONLY, O_RDWR, O_RDWR) | MAYBE(5, O_APPEND) | MAYBE(8, O_TRUNC);
  note("\"%s\" ", path);
  if (ONE_IN(8))
    BOTH(memfd_create, "scratch", ANY_OF(0, MFD_CLOEXEC, MFD_ALLOW_SEALING, MFD_ALLOW_SEALING));
  else
    BOTH(open, path, flags | O_NONBLOCK | (*path == '/' ? 0 : O_CREAT), 0666);
}

static void transfer_vector(int fd) {
  bool is_write = ONE_IN(2);
  struct iovec pieces[3];
  for (size_t i = 0; i < COUNT_OF(pieces); i++)
    pieces[i] = (struct iovec){is_write ? (char *)any_data() : out.data + i * 10000, any_size()};
  long count = ONE_IN(20) ? -1 : (long)below(4);
  switch (below(3) + 3 * is_write) {
    case 0: BOTH(readv, fd, pieces, count); break;
    case 1: BOTH(preadv, fd, pieces, count, any_offset()); break;
    case 2: BOTH(preadv2, fd, pieces, count, ONE_IN(2) ? -1 : any_offset()); break;
    case 3: BOTH(writev, fd, pieces, count); break;
    case 4: BOTH(pwritev, fd, pieces, count, any_offset()); break;
    default:
      BOTH(pwritev2, fd, pieces, count, ONE_IN(2) ? -1 : any_offset(), 0,
           is_real(fd, S_IFREG) ? MAYBE(2, RWF_APPEND) : 0);
  }
}

static void copy_between(int from, int to) {
  out.offsets[0] = (off_t)any_size();
  out.offsets[1] = (off_t)any_size();
  off_t *source = ONE_IN(2) ? &out.offsets[0] : NULL, *target = ONE_IN(2) ? &out.offsets[1] : NULL;
  struct stat a, b;
  bool are_files = !fstat(from, &a) && !fstat(to, &b) && S_ISREG(a.st_mode) && S_ISREG(b.st_mode);
  if (are_files && a.st_ino != b.st_ino && ONE_IN(2))
    BOTH(sendfile, to, from, source, any_size());
  else if (!are_files || a.st_dev == b.st_dev)
    BOTH(copy_file_range, from, source, to, target, any_size(), 0);
}

// Changes the last byte of a file behind the VFS's back, as a store to a mapping does.
static void scribble(int real_fd) {
  struct stat status;
  CHECK(fstat(real_fd, &status) == 0);
  CHECK(!status.st_size || pwrite(real_fd, any_data(), 1, status.st_size - 1) == 1);
}

// Writes through a mapping of the first page, which later reads must see if it is shared.
static void map_and_write(int fd) {
  int protection = PROT_READ | MAYBE(2, PROT_WRITE), flags = (int)ANY_OF(MAP_SHARED, MAP_PRIVATE);
  struct stat status;
  if (fstat(fd, &status) || !S_ISREG(status.st_mode) || status.st_size > 1 << 20) return;
  note("mmap(%d, %d, %d)\n", fd, protection, flags);
  long stand_in = vfs_descriptor_to_map(fd, protection, flags);
  if (stand_in == CALL_BAIL) lockstep_bailed("mmap");
  if (stand_in == CALL_NEEDS_INPUT) return;
  if (is_virtual_only) {
    if (stand_in >= 0 && protection & PROT_WRITE && flags == MAP_SHARED) scribble((int)stand_in);
    return;
  }
  char *theirs = mmap(NULL, 4096, protection, flags, fd, 0);
  CHECK(theirs == MAP_FAILED ? stand_in == -errno : stand_in >= 0);
  if (theirs == MAP_FAILED) return;
  char *ours = mmap(NULL, 4096, protection, flags, (int)stand_in, 0);
  CHECK(ours != MAP_FAILED && (!status.st_size || !memcmp(ours, theirs, 4096)));
  if (status.st_size && protection & PROT_WRITE) ours[0] = theirs[0] = *any_data();
  CHECK(mprotect(ours, 4096, PROT_WRITE) == mprotect(theirs, 4096, PROT_WRITE));
  CHECK(munmap(ours, 4096) == 0 && munmap(theirs, 4096) == 0);
}

static void lock_something(int fd) {
  if (!is_real(fd, S_IFREG)) return;
  struct flock *range = (struct flock *)out.small;
  int command = (int)ANY_OF(F_SETLK, F_OFD_SETLK, F_OFD_SETLK, F_GETLK, F_OFD_GETLK);
  *range = (struct flock){.l_type = (short)below(command == F_OFD_GETLK ? 2 : 3),
                          .l_whence = (short)ANY_OF(SEEK_SET, SEEK_SET, SEEK_CUR, SEEK_END),
                          .l_start = (off_t)below(20) - 2,
                          .l_len = (off_t)below(12) - 3};
  if (ONE_IN(3))
    BOTH(flock, fd, LOCK_NB | ANY_OF(LOCK_SH, LOCK_EX, LOCK_UN));
  else
    BOTH(fcntl, fd, command, range);
}

static void rare_file_step(int fd) {
  switch (below(12)) {
    case 0: BOTH(read, fd, ANY_OF(0, -4096, (long)cliff), any_size()); break;
    case 1: BOTH(write, fd, ANY_OF(0, -4096, (long)cliff), 1 + any_size()); break;
    case 2: BOTH(pread64, fd, cliff - below(40), 64, 0); break;
    case 3: BOTH(fallocate, fd, MAYBE(3, FALLOC_FL_KEEP_SIZE), any_size(), any_size()); break;
    case 4:
      BOTH(fallocate, fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
           any_size() + (fcntl(fd, F_GET_SEALS) == 0 ? 0 : 10000), any_size());
      break;
    case 5: BOTH(fadvise64, fd, 0, any_offset(), below(6)); break;
    case 6: BOTH(fcntl, fd, F_ADD_SEALS, ANY_OF(F_SEAL_SEAL, F_SEAL_SHRINK, F_SEAL_WRITE)); break;
    case 7: BOTH(fcntl, fd, F_GET_SEALS); break;
    case 8:
      if (is_real(fd, S_IFREG)) BOTH(lseek, fd, any_offset(), ANY_OF(SEEK_DATA, SEEK_HOLE));
      break;
    case 9:
      BOTH(readahead, fd, 0, 100);
      BOTH(sync_file_range, fd, any_offset(), ANY_OF(0, 100, -1, INT64_MAX), ANY_OF(0, 1, 4, 8));
      break;
    case 10: map_and_write(fd); break;
    default:
      if (!is_real(fd, S_IFREG) && !is_real(fd, S_IFDIR)) BOTH(fsync, fd);
  }
}

void file_step(void) {
  int fd = any_fd();
  switch (below(16)) {
    case 0:
    case 1: open_something(); break;
    case 2:
    case 3: BOTH(read, fd, out.data, any_size()); break;
    case 4:
    case 5: BOTH(write, fd, any_data(), any_size()); break;
    case 6: BOTH(pread64, fd, out.data, ONE_IN(2) ? 30000 : any_size(), any_offset()); break;
    case 7: BOTH(pwrite64, fd, any_data(), any_size(), any_offset()); break;
    case 8:
      if (is_real(fd, S_IFDIR)) break;
      if (ONE_IN(10))
        BOTH(lseek, fd, ANY_OF(1L << 50, INT64_MIN, 7), ANY_OF(SEEK_SET, 9));
      else
        BOTH(lseek, fd, any_offset(), below(3));
      break;
    case 9: BOTH(ftruncate, fd, any_offset()); break;
    case 10: transfer_vector(fd); break;
    case 11: copy_between(fd, any_fd()); break;
    case 12: lock_something(fd); break;
    case 13: BOTH_WITH(normalize_status, fstat, fd, &out.status); break;
    default: rare_file_step(fd);
  }
}

void descriptor_step(void) {
  int fd = any_fd(), other = (int)below(USUAL_FDS);
  switch (below(14)) {
    case 0: BOTH(dup, fd); break;
    case 1: BOTH(dup2, fd, ONE_IN(10) ? ANY_OF(-1, 700, INT32_MAX) : other); break;
    case 2: BOTH(dup3, fd, other, ANY_OF(0, O_CLOEXEC, O_CLOEXEC, O_APPEND)); break;
    case 3: BOTH(fcntl, fd, ANY_OF(F_DUPFD, F_DUPFD_CLOEXEC), ONE_IN(10) ? -1 : other); break;
    case 4: BOTH(fcntl, fd, F_SETFD, below(4)); break;
    case 5: BOTH(fcntl, fd, F_GETFD); break;
    case 6: BOTH(fcntl, fd, F_GETFL); break;
    case 7: BOTH(fcntl, fd, F_SETFL, O_NONBLOCK | MAYBE(2, O_APPEND) | MAYBE(4, O_RDWR)); break;
    case 8: BOTH(ioctl, fd, ANY_OF(FIOCLEX, FIONCLEX)); break;
    case 9: BOTH(ioctl, fd, ANY_OF(FIONREAD, FIONREAD, TCGETS, TIOCGWINSZ), out.small); break;
    case 10: BOTH(close_range, other, other + below(3), MAYBE(2, CLOSE_RANGE_CLOEXEC)); break;
    default: BOTH(close, fd);
  }
}
