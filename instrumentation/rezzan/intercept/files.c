// Functions on paths, folders and the status of files, and those that open streams.

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <termios.h>
#include <unistd.h>

#include "rezzan/intercept/table.h"

// clang-format off
#define STATUS_CALLS(name, type)                                                                   \
  CHECKED(int, name, (const char *path, type *status), (path, status), PATH(path); FILLS(status))  \
  CHECKED(int, f##name, (int fd, type *status), (fd, status), FILLS(status))

// Each of these has a twin that ends in 64. Libraries built before glibc 2.33 call __xstat.
#define FILE_CALLS(bits)                                                                           \
  STATUS_CALLS(stat##bits, struct stat##bits)                                                      \
  STATUS_CALLS(statfs##bits, struct statfs##bits)                                                  \
  STATUS_CALLS(statvfs##bits, struct statvfs##bits)                                                \
  CHECKED(int, lstat##bits, (const char *path, struct stat##bits *status), (path, status),         \
          PATH(path); FILLS(status))                                                               \
  CHECKED(int, fstatat##bits, (int fd, const char *path, struct stat##bits *status, int flags),    \
          (fd, path, status, flags), PATH(path); FILLS(status))                                    \
  CHECKED(int, __xstat##bits, (int version, const char *path, struct stat##bits *status),          \
          (version, path, status), PATH(path); FILLS(status))                                      \
  CHECKED(int, __lxstat##bits, (int version, const char *path, struct stat##bits *status),         \
          (version, path, status), PATH(path); FILLS(status))                                      \
  CHECKED(FILE *, fopen##bits, (const char *path, const char *mode), (path, mode),                 \
          PATH(path); check_string(mode))                                                          \
  CHECKED(struct dirent##bits *, readdir##bits, (DIR *folder), (folder), check_stream(folder))     \
  CHECKED(int, scandir##bits,                                                                      \
          (const char *path, struct dirent##bits ***list,                                          \
           int (*keep)(const struct dirent##bits *),                                               \
           int (*order)(const struct dirent##bits **, const struct dirent##bits **)),              \
          (path, list, keep, order), PATH(path); FILLS(list))                                      \
  CHECKED(int, glob##bits,                                                                         \
          (const char *pattern, int flags, int (*on_error)(const char *, int),                     \
           glob##bits##_t *found),                                                                 \
          (pattern, flags, on_error, found), STRING(pattern); UPDATES(found))

FILE_CALLS()
FILE_CALLS(64)

CHECKED(DIR *, opendir, (const char *path), (path), PATH(path))
CHECKED(int, closedir, (DIR *folder), (folder), if (folder) check_stream(folder))
CHECKED(FILE *, fdopen, (int fd, const char *mode), (fd, mode), check_string(mode))
CHECKED(FILE *, popen, (const char *command, const char *mode), (command, mode),
        STRING(command); check_string(mode))
CHECKED(FILE *, open_memstream, (char **text, size_t *size), (text, size),
        UPDATES(text); UPDATES(size))
CHECKED(FILE *, open_wmemstream, (wchar_t **text, size_t *size), (text, size),
        UPDATES(text); UPDATES(size))

// libc fills these buffers later, in calls that give no sign of it.
CHECKED(int, setvbuf, (FILE *stream, char *buffer, int mode, size_t size),
        (stream, buffer, mode, size), if (mode != _IONBF) check_offered(buffer, size, ACCESS_WRITE))
CHECKED(void, setbuffer, (FILE *stream, char *buffer, size_t size), (stream, buffer, size),
        check_offered(buffer, size, ACCESS_WRITE))
CHECKED(void, setbuf, (FILE *stream, char *buffer), (stream, buffer),
        check_offered(buffer, BUFSIZ, ACCESS_WRITE))

CHECKED(char *, canonicalize_file_name, (const char *path), (path), STRING(path))
CHECKED(char *, tempnam, (const char *folder, const char *prefix), (folder, prefix),
        PATH(folder); STRING(prefix))
GIVES_TEXT(char *, realpath, (const char *path, char *to), (path, to), PATH_MAX, STRING(path))
GIVES_TEXT(char *, getcwd, (char *to, size_t size), (to, capacity), size, )
GIVES_TEXT(char *, __getcwd_chk, (char *to, size_t size, size_t limit), (to, capacity, limit),
           size, fortify(to, size, limit, NARROW))

#define ATTRIBUTE_CALLS(prefix, file_type, check_file)                                             \
  GIVES_COUNT(ssize_t, prefix##getxattr, (file_type file, const char *key, void *to, size_t size), \
              (file, key, to, size), check_file; PATH(key))                                        \
  GIVES_COUNT(ssize_t, prefix##listxattr, (file_type file, char *to, size_t size),                 \
              (file, to, size), check_file)

ATTRIBUTE_CALLS(, const char *, PATH(file))
ATTRIBUTE_CALLS(l, const char *, PATH(file))
ATTRIBUTE_CALLS(f, int, )

// The kernel takes the size as an int, and refuses one that is not positive.
#define LINK_CHECKS PATH(path); size = (int)size > 0 ? (unsigned)size : 0
GIVES_COUNT(ssize_t, readlink, (const char *path, char *to, size_t size), (path, to, size),
            LINK_CHECKS)
GIVES_COUNT(ssize_t, readlinkat, (int fd, const char *path, char *to, size_t size),
            (fd, path, to, size), LINK_CHECKS)
GIVES_COUNT(ssize_t, __readlink_chk, (const char *path, char *to, size_t size, size_t limit),
            (path, to, size, limit), fortify(to, size, limit, NARROW); LINK_CHECKS)
GIVES_COUNT(ssize_t, __readlinkat_chk,
            (int fd, const char *path, char *to, size_t size, size_t limit),
            (fd, path, to, size, limit), fortify(to, size, limit, NARROW); LINK_CHECKS)

CHECKED(int, tcgetattr, (int fd, struct termios *modes), (fd, modes), FILLS(modes))
CHECKED(int, ttyname_r, (int fd, char *to, size_t size), (fd, to, size), STORES(to, size))
CHECKED(int, ptsname_r, (int fd, char *to, size_t size), (fd, to, size), STORES(to, size))
CHECKED(char *, getpass, (const char *prompt), (prompt), STRING(prompt))
GIVES_TEXT(char *, ctermid, (char *to), (to), L_ctermid, )

GIVES_TEXT(char *, tmpnam, (char *to), (to), L_tmpnam, )
GIVES_TEXT(char *, tmpnam_r, (char *to), (to), L_tmpnam, )
// clang-format on

// An entry needs room only for its own name.
#define READS_ENTRY(name, type)                                    \
  INTERCEPTOR(int, name, DIR *folder, type *entry, type **found) { \
    check_stream(folder);                                          \
    UPDATES(found);                                                \
    struct landing landing = landing_open(entry, sizeof *entry);   \
    int result = REAL(name)(folder, landing.start, found);         \
    LANDING_CLOSE(&landing, *found ? (*found)->d_reclen : 0);      \
    if (*found) *found = entry;                                    \
    return result;                                                 \
  }

READS_ENTRY(readdir_r, struct dirent)
READS_ENTRY(readdir64_r, struct dirent64)

static size_t handle_bytes(const struct file_handle *handle) {
  return sizeof *handle + (access_is_readable(handle, sizeof *handle) ? handle->handle_bytes : 0);
}

INTERCEPTOR(int, name_to_handle_at, int fd, const char *path, struct file_handle *handle,
            int *mount, int flags) {
  PATH(path);
  UPDATES(handle);
  UPDATES(mount);
  size_t room = access_room(handle, handle_bytes(handle));
  int result = REAL(name_to_handle_at)(fd, path, handle, mount, flags);
  if (result == 0) check_against_room(handle, handle_bytes(handle), room, ACCESS_WRITE);
  return result;
}

CHECKED(int, open_by_handle_at, (int fd, struct file_handle *handle, int flags),
        (fd, handle, flags), check_offered(handle, handle_bytes(handle), ACCESS_READ))
