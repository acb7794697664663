// The system calls that the VFS answers. Each handler is named after its call.
#pragma once

#include "core/outcome.h"

// clang-format off
#define VFS_CALLS(CALL) \
  /* open.c */ \
  CALL(open) CALL(openat) CALL(creat) CALL(memfd_create) \
  /* descriptors.c */ \
  CALL(close) CALL(close_range) CALL(dup) CALL(dup2) CALL(dup3) CALL(fcntl) CALL(flock) \
  CALL(ioctl) \
  /* transfer.c */ \
  CALL(read) CALL(write) CALL(pread64) CALL(pwrite64) CALL(readv) CALL(writev) CALL(preadv) \
  CALL(pwritev) CALL(preadv2) CALL(pwritev2) CALL(lseek) CALL(getdents64) \
  /* copy.c */ \
  CALL(sendfile) CALL(copy_file_range) CALL(splice) \
  /* storage.c */ \
  CALL(truncate) CALL(ftruncate) CALL(fallocate) CALL(fsync) CALL(fdatasync) CALL(syncfs) \
  CALL(sync) CALL(sync_file_range) CALL(fadvise64) CALL(readahead) \
  /* status.c */ \
  CALL(stat) CALL(lstat) CALL(fstat) CALL(newfstatat) CALL(statx) CALL(statfs) CALL(fstatfs) \
  CALL(access) CALL(faccessat) CALL(faccessat2) CALL(readlink) CALL(readlinkat) CALL(getxattr) \
  CALL(lgetxattr) CALL(fgetxattr) CALL(listxattr) CALL(llistxattr) CALL(flistxattr) \
  /* names.c */ \
  CALL(mkdir) CALL(mkdirat) CALL(mknod) CALL(mknodat) CALL(symlink) CALL(symlinkat) CALL(link) \
  CALL(linkat) CALL(unlink) CALL(unlinkat) CALL(rmdir) CALL(rename) CALL(renameat) \
  CALL(renameat2) CALL(chdir) CALL(fchdir) CALL(chroot) CALL(getcwd) \
  /* attributes.c */ \
  CALL(umask) CALL(chmod) CALL(fchmod) CALL(fchmodat) CALL(chown) CALL(lchown) CALL(fchown) \
  CALL(fchownat) CALL(utimensat) \
  /* events.c */ \
  CALL(pipe) CALL(pipe2) CALL(eventfd) CALL(eventfd2) CALL(timerfd_create) CALL(timerfd_settime) \
  CALL(timerfd_gettime) CALL(signalfd4) CALL(epoll_create) CALL(epoll_create1) CALL(epoll_ctl) \
  /* poll.c */ \
  CALL(poll) CALL(ppoll) CALL(select) CALL(pselect6) CALL(epoll_wait) CALL(epoll_pwait) \
  CALL(epoll_pwait2) \
  /* sockets.c */ \
  CALL(socket) CALL(socketpair) CALL(bind) CALL(listen) CALL(connect) CALL(accept) CALL(accept4) \
  CALL(shutdown) CALL(getsockname) CALL(getpeername) \
  /* messages.c */ \
  CALL(sendto) CALL(recvfrom) CALL(sendmsg) CALL(recvmsg) CALL(sendmmsg) CALL(recvmmsg) \
  /* socket_options.c */ \
  CALL(getsockopt) CALL(setsockopt)
// clang-format on

#define DECLARE_HANDLER(name) call_handler sys_##name;
VFS_CALLS(DECLARE_HANDLER)
