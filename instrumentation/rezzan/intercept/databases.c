// Looking up users, groups, hosts, protocols, mounts and logins.

#include <errno.h>
#include <grp.h>
#include <mntent.h>
#include <netdb.h>
#include <pwd.h>
#include <stdio.h>
#include <utmpx.h>

#include "rezzan/intercept/table.h"

// The entry points into the buffer, so that cannot be a landing. The call is told the buffer's true
// size instead, and says when it would have needed more. The keys end with a comma.
#define REENTRANT(name, type, key_parameters, keys, error_parameter, error, checks)           \
  INTERCEPTOR(int, name, UNPACK key_parameters struct type *entry, char *buffer, size_t size, \
              struct type **found UNPACK error_parameter) {                                   \
    checks;                                                                                   \
    UPDATES(entry);                                                                           \
    UPDATES(found);                                                                           \
    size_t room = buffer ? access_room(buffer, size) : size;                                  \
    int result = REAL(name)(UNPACK keys entry, buffer, room, found UNPACK error);             \
    if (result == ERANGE) check_against_room(buffer, size, room, ACCESS_WRITE);               \
    return result;                                                                            \
  }

// clang-format off
#define LOOKUP(name, type, parameters, keys, checks)                                               \
  REENTRANT(name, type, parameters, keys, (), (), checks)
#define HOST_LOOKUP(name, parameters, keys, checks)                                                \
  REENTRANT(name, hostent, parameters, keys, (, int *error), (, error), checks; UPDATES(error))
#define BY_NAME(name, type)                                                                        \
  CHECKED(struct type *, name, (const char *key), (key), STRING(key))                              \
  LOOKUP(name##_r, type, (const char *key,), (key,), STRING(key))

BY_NAME(getpwnam, passwd)
LOOKUP(getpwuid_r, passwd, (uid_t user,), (user,), )
LOOKUP(getpwent_r, passwd, (), (), )
LOOKUP(fgetpwent_r, passwd, (FILE *stream,), (stream,), check_stream(stream))

BY_NAME(getgrnam, group)
LOOKUP(getgrgid_r, group, (gid_t id,), (id,), )
LOOKUP(getgrent_r, group, (), (), )
LOOKUP(fgetgrent_r, group, (FILE *stream,), (stream,), check_stream(stream))
CHECKED(int, initgroups, (const char *user, gid_t first), (user, first), STRING(user))
CHECKED(int, getgrouplist, (const char *user, gid_t first, gid_t *groups, int *count),
        (user, first, groups, count),
        STRING(user); UPDATES(count); int most = *count; STORES(groups, most))

BY_NAME(getprotobyname, protoent)
LOOKUP(getprotobynumber_r, protoent, (int number,), (number,), )
LOOKUP(getprotoent_r, protoent, (), (), )

CHECKED(struct netent *, getnetbyname, (const char *name), (name), STRING(name))
CHECKED(struct hostent *, gethostbyname, (const char *name), (name), STRING(name))
CHECKED(struct hostent *, gethostbyname2, (const char *name, int family), (name, family),
        STRING(name))
CHECKED(struct hostent *, gethostbyaddr, (const void *address, socklen_t length, int family),
        (address, length, family), check_offered(address, length, ACCESS_READ))
HOST_LOOKUP(gethostbyname_r, (const char *name,), (name,), STRING(name))
HOST_LOOKUP(gethostbyname2_r, (const char *name, int family,), (name, family,), STRING(name))
HOST_LOOKUP(gethostbyaddr_r, (const void *address, socklen_t length, int family,),
            (address, length, family,), check_offered(address, length, ACCESS_READ))
HOST_LOOKUP(gethostent_r, (), (), )

CHECKED(struct utmpx *, pututxline, (const struct utmpx *login), (login), READS(login))
// clang-format on

// This cuts a long line short and does not say so, so it is judged by the fields that it found.
INTERCEPTOR(struct mntent *, getmntent_r, FILE *stream, struct mntent *entry, char *buffer,
            int size) {
  check_stream(stream);
  UPDATES(entry);
  size_t bytes = size > 0 ? size : 0, room = access_room(buffer, bytes);
  struct mntent *found = REAL(getmntent_r)(stream, entry, buffer, size);
  if (!found) return NULL;
  const char *fields[] = {entry->mnt_opts, entry->mnt_type, entry->mnt_dir, entry->mnt_fsname};
  for (size_t i = 0; i < COUNT_OF(fields); i++) {
    size_t offset = fields[i] - buffer;
    if (offset >= bytes) continue;  // A missing field is a constant.
    check_against_room(buffer, offset + REAL(strlen)(fields[i]) + 1, room, ACCESS_WRITE);
    break;
  }
  return found;
}
