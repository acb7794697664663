// How a worker handles each system call. One that is not listed bails. The includer defines:
//
// ALWAYS(name, handler, class)  The handler answers in every phase.
// IN_RUN(name, handler, class)  The call cannot be shared by all runs, so it ends start-up.
// FILES(name, traits)           The VFS's sys_NAME answers. Without the VFS the kernel does, as far
//                               as the traits in rewind/calls/kernel_files.h allow.
// KERNEL_FILES(name, traits)    The same for a call that the VFS lacks, and bails on.
// BAILS(name, code, phrase)     Bails, with a reason of its own.
//
// The class is for the profile: EMULATED in the process, PASSED to the kernel, or UNDONE later.

// clang-format off
IN_RUN(exit_group, process_exit, EMULATED)

// Memory.
ALWAYS(brk, heap_brk, UNDONE)
ALWAYS(mmap, memory_mmap, UNDONE)
ALWAYS(munmap, memory_munmap, UNDONE)
ALWAYS(mremap, memory_mremap, UNDONE)
ALWAYS(mprotect, memory_mprotect, UNDONE)
ALWAYS(madvise, memory_madvise, UNDONE)
ALWAYS(msync, memory_inspect, PASSED) ALWAYS(mincore, memory_mincore, PASSED)
ALWAYS(mlock, process_lock_memory, UNDONE) ALWAYS(mlock2, process_lock_memory, UNDONE)
ALWAYS(mlockall, process_lock_all_memory, UNDONE)
ALWAYS(munlock, memory_pass_on_any_address, PASSED)
ALWAYS(munlockall, call_pass, PASSED)
ALWAYS(set_mempolicy, node_policy_set, UNDONE) ALWAYS(get_mempolicy, node_policy_get, PASSED)
ALWAYS(shmat, segments_attach, PASSED)
ALWAYS(shmdt, segments_detach, PASSED)
ALWAYS(shmctl, segments_control, PASSED)

// Threads.
ALWAYS(clone, threads_clone, EMULATED) ALWAYS(clone3, threads_clone, EMULATED)
ALWAYS(exit, threads_exit, EMULATED)
ALWAYS(gettid, threads_gettid, EMULATED)
ALWAYS(set_tid_address, threads_set_tid_address, EMULATED)
ALWAYS(set_robust_list, threads_set_robust_list, EMULATED)
ALWAYS(get_robust_list, threads_get_robust_list, EMULATED)
ALWAYS(rseq, threads_rseq, EMULATED)
ALWAYS(membarrier, threads_membarrier, EMULATED)
ALWAYS(sched_getaffinity, threads_sched_getaffinity, PASSED)
ALWAYS(sched_setaffinity, threads_sched_setaffinity, UNDONE)
ALWAYS(sched_yield, waits_sched_yield, EMULATED)
ALWAYS(futex, waits_futex, EMULATED)

// Signals.
ALWAYS(rt_sigaction, signals_sigaction, EMULATED)
ALWAYS(rt_sigprocmask, signals_sigprocmask, EMULATED)
ALWAYS(sigaltstack, signals_sigaltstack, EMULATED)
ALWAYS(rt_sigreturn, signals_sigreturn, EMULATED)
ALWAYS(kill, signals_kill, EMULATED) ALWAYS(tkill, signals_kill, EMULATED)
ALWAYS(tgkill, signals_kill, EMULATED) ALWAYS(rt_sigqueueinfo, signals_kill, EMULATED)
ALWAYS(rt_tgsigqueueinfo, signals_kill, EMULATED)
ALWAYS(rt_sigpending, signals_sigpending, EMULATED)
ALWAYS(rt_sigtimedwait, signals_sigtimedwait, EMULATED)
ALWAYS(rt_sigsuspend, signals_sigsuspend, EMULATED)
ALWAYS(pause, signals_pause, EMULATED)

// Time.
ALWAYS(clock_gettime, clocks_gettime, EMULATED)
ALWAYS(clock_getres, clocks_getres, PASSED)
ALWAYS(gettimeofday, clocks_gettimeofday, EMULATED)
ALWAYS(time, clocks_time, EMULATED)
ALWAYS(times, clocks_times, EMULATED)
ALWAYS(getrusage, clocks_getrusage, PASSED)
ALWAYS(sysinfo, clocks_sysinfo, PASSED)
ALWAYS(nanosleep, waits_nanosleep, EMULATED)
ALWAYS(clock_nanosleep, waits_clock_nanosleep, EMULATED)
ALWAYS(alarm, timers_alarm, EMULATED)
ALWAYS(setitimer, timers_setitimer, EMULATED)
ALWAYS(getitimer, timers_getitimer, EMULATED)
ALWAYS(timer_create, timers_timer_create, EMULATED)
ALWAYS(timer_settime, timers_timer_settime, EMULATED)
ALWAYS(timer_gettime, timers_timer_gettime, EMULATED)
ALWAYS(timer_getoverrun, timers_timer_getoverrun, EMULATED)
ALWAYS(timer_delete, timers_timer_delete, EMULATED)

// Settings of the process.
ALWAYS(getrlimit, process_limit, EMULATED)
ALWAYS(setrlimit, process_limit, UNDONE) ALWAYS(prlimit64, process_limit, UNDONE)
ALWAYS(prctl, process_control, UNDONE)
ALWAYS(arch_prctl, process_control_thread, UNDONE)
ALWAYS(seccomp, seccomp_call, EMULATED)

// Who it is.
ALWAYS(getpid, identity_get_pid, EMULATED)
ALWAYS(getpgrp, identity_get_leader, EMULATED) ALWAYS(getpgid, identity_get_leader, EMULATED)
ALWAYS(getsid, identity_get_leader, EMULATED)
ALWAYS(setsid, identity_setsid, EMULATED)
ALWAYS(setpgid, identity_setpgid, EMULATED)
ALWAYS(getpriority, identity_priority, EMULATED) ALWAYS(setpriority, identity_priority, EMULATED)
ALWAYS(getuid, credentials_get_ids, EMULATED) ALWAYS(geteuid, credentials_get_ids, EMULATED)
ALWAYS(getresuid, credentials_get_ids, EMULATED) ALWAYS(getgid, credentials_get_ids, EMULATED)
ALWAYS(getegid, credentials_get_ids, EMULATED) ALWAYS(getresgid, credentials_get_ids, EMULATED)
ALWAYS(setuid, credentials_set_ids, EMULATED) ALWAYS(setreuid, credentials_set_ids, EMULATED)
ALWAYS(setresuid, credentials_set_ids, EMULATED) ALWAYS(setgid, credentials_set_ids, EMULATED)
ALWAYS(setregid, credentials_set_ids, EMULATED) ALWAYS(setresgid, credentials_set_ids, EMULATED)
ALWAYS(getgroups, credentials_get_groups, EMULATED)
ALWAYS(setgroups, credentials_set_groups, EMULATED)
ALWAYS(capget, credentials_get_capabilities, EMULATED)
ALWAYS(capset, credentials_set_capabilities, EMULATED)

// Questions that change nothing. A worker has no children, so waiting for one fails at once.
ALWAYS(getrandom, random_get, EMULATED)
ALWAYS(personality, process_query, PASSED)
ALWAYS(landlock_create_ruleset, process_query, PASSED)
ALWAYS(process_vm_readv, process_query, PASSED)
ALWAYS(sched_getattr, identity_pass, PASSED) ALWAYS(sched_getparam, identity_pass, PASSED)
ALWAYS(sched_getscheduler, identity_pass, PASSED)
ALWAYS(sched_rr_get_interval, identity_pass, PASSED)
ALWAYS(getppid, fork_getppid, PASSED) ALWAYS(uname, call_pass, PASSED)
ALWAYS(getcpu, call_pass, PASSED)
ALWAYS(ioprio_get, identity_io_priority, PASSED)
ALWAYS(io_uring_setup, process_refuse_ring, PASSED)
ALWAYS(sched_get_priority_min, call_pass, PASSED)
ALWAYS(sched_get_priority_max, call_pass, PASSED)
ALWAYS(wait4, call_pass, PASSED) ALWAYS(waitid, call_pass, PASSED)

ALWAYS(fork, fork_follow, EMULATED)
BAILS(vfork, PROCESS, "starts a process")
BAILS(execve, EXEC, "runs another program")
BAILS(execveat, EXEC, "runs another program")

// utils/vfs/calls/open.c
FILES(open, CREATES) FILES(openat, CREATES_FROM_FD) FILES(creat, CHANGES)
FILES(memfd_create, CREATES)
// utils/vfs/calls/descriptors.c
FILES(close, LOOKS) FILES(close_range, LOOKS) FILES(dup, CREATES_FROM_FD)
FILES(dup2, CREATES_FROM_FD) FILES(dup3, CREATES_FROM_FD) FILES(fcntl, CREATES_FROM_FD)
FILES(flock, MOVES) FILES(ioctl, MOVES)
// utils/vfs/calls/transfer.c
FILES(read, MOVES) FILES(write, MOVES) FILES(pread64, LOOKS_AT_FD) FILES(pwrite64, MOVES)
FILES(readv, MOVES) FILES(writev, MOVES) FILES(preadv, LOOKS_AT_FD) FILES(pwritev, MOVES)
FILES(preadv2, MOVES) FILES(pwritev2, MOVES) FILES(lseek, MOVES) FILES(getdents64, MOVES)
// utils/vfs/calls/copy.c
FILES(sendfile, MOVES) FILES(copy_file_range, CHANGES) FILES(splice, CHANGES)
// utils/vfs/calls/storage.c
FILES(truncate, CHANGES) FILES(ftruncate, MOVES) FILES(fallocate, MOVES) FILES(fsync, LOOKS_AT_FD)
FILES(fdatasync, LOOKS_AT_FD) FILES(syncfs, ONLY_VIRTUAL) FILES(sync, ONLY_VIRTUAL)
FILES(sync_file_range, LOOKS_AT_FD) FILES(fadvise64, LOOKS_AT_FD) FILES(readahead, LOOKS_AT_FD)
// utils/vfs/calls/status.c
FILES(stat, LOOKS) FILES(lstat, LOOKS) FILES(fstat, LOOKS_AT_FD) FILES(newfstatat, LOOKS_AT_FD)
FILES(statx, LOOKS_AT_FD) FILES(statfs, LOOKS) FILES(fstatfs, LOOKS_AT_FD) FILES(access, LOOKS)
FILES(faccessat, LOOKS_AT_FD) FILES(faccessat2, LOOKS_AT_FD) FILES(readlink, LOOKS)
FILES(readlinkat, LOOKS_AT_FD) FILES(getxattr, LOOKS) FILES(lgetxattr, LOOKS)
FILES(fgetxattr, LOOKS_AT_FD) FILES(listxattr, LOOKS) FILES(llistxattr, LOOKS)
FILES(flistxattr, LOOKS_AT_FD)
// utils/vfs/calls/names.c
FILES(mkdir, CHANGES) FILES(mkdirat, CHANGES) FILES(mknod, CHANGES) FILES(mknodat, CHANGES)
FILES(symlink, CHANGES) FILES(symlinkat, CHANGES) FILES(link, CHANGES) FILES(linkat, CHANGES)
FILES(unlink, CHANGES) FILES(unlinkat, CHANGES) FILES(rmdir, CHANGES) FILES(rename, CHANGES)
FILES(renameat, CHANGES) FILES(renameat2, CHANGES) FILES(chdir, LOOKS) FILES(fchdir, LOOKS_AT_FD)
FILES(chroot, ONLY_VIRTUAL) FILES(getcwd, LOOKS)
// utils/vfs/calls/attributes.c
FILES(umask, LOOKS) FILES(chmod, CHANGES) FILES(fchmod, CHANGES) FILES(fchmodat, CHANGES)
FILES(chown, CHANGES) FILES(lchown, CHANGES) FILES(fchown, CHANGES) FILES(fchownat, CHANGES)
FILES(utimensat, CHANGES)
// utils/vfs/calls/events.c
FILES(pipe, CREATES) FILES(pipe2, CREATES) FILES(eventfd, CREATES) FILES(eventfd2, CREATES)
FILES(timerfd_create, CREATES) FILES(timerfd_settime, MOVES) FILES(timerfd_gettime, MOVES)
FILES(signalfd4, CREATES) FILES(epoll_create, CREATES) FILES(epoll_create1, CREATES)
FILES(epoll_ctl, MOVES)
// utils/vfs/calls/poll.c
FILES(poll, LOOKS) FILES(ppoll, LOOKS) FILES(select, LOOKS) FILES(pselect6, LOOKS)
FILES(epoll_wait, MOVES) FILES(epoll_pwait, MOVES) FILES(epoll_pwait2, ONLY_VIRTUAL)
// utils/vfs/calls/sockets.c
FILES(socket, CREATES) FILES(socketpair, CREATES) FILES(bind, CHANGES) FILES(listen, MOVES)
FILES(connect, CHANGES) FILES(accept, RECEIVES) FILES(accept4, RECEIVES) FILES(shutdown, MOVES)
FILES(getsockname, LOOKS_AT_FD) FILES(getpeername, LOOKS_AT_FD)
// utils/vfs/calls/messages.c
FILES(sendto, MOVES) FILES(recvfrom, MOVES) FILES(sendmsg, MOVES) FILES(recvmsg, RECEIVES)
FILES(sendmmsg, MOVES) FILES(recvmmsg, RECEIVES)
// utils/vfs/calls/socket_options.c
FILES(getsockopt, LOOKS_AT_FD) FILES(setsockopt, MOVES)

KERNEL_FILES(signalfd, CREATES) FILES(inotify_init, CREATES)
FILES(inotify_init1, CREATES) KERNEL_FILES(getdents, MOVES)
FILES(inotify_add_watch, MOVES) FILES(inotify_rm_watch, MOVES)
