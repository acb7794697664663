// Processes, signals, threads, clocks and files.

#include <dirent.h>
#include <execinfo.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/capability.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/times.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <termios.h>
#include <time.h>
#include <wordexp.h>

#include "cases.h"

static pid_t child(void) {
  pid_t pid = fork();
  if (!pid) _exit(7);
  return pid;
}

CASE(wait_to, WRITE, int *status = TIGHT(int); child() == wait(status) && *status == 7 << 8)
CASE(waitpid_to, WRITE, waitpid(child(), TIGHT(int), 0) > 0)
CASE(waitpid_stack, STACK, int status[2]; waitpid(child(), HIDE(status) + 1 + bad, 0) > 0)
CASE(waitpid_stores_nothing, VALID, waitpid(-1, block(1), WNOHANG) == -1 && errno == ECHILD)
CASE(waitid_to, WRITE, waitid(P_PID, child(), TIGHT(siginfo_t), WEXITED) == 0)
CASE(wait3_usage, WRITE, child() == wait3(NULL, 0, TIGHT(struct rusage)))
CASE(wait4_freed, FREED, wait4(child(), GONE(int), 0, NULL) > 0)
CASE(posix_spawn_word, READ, char *words[] = {open_text("true"), NULL};
     !posix_spawn(NULL, "/bin/true", NULL, NULL, words, environ))
CASE(posix_spawnp_list, READ, char **words = tight(2 * sizeof *words); words[0] = "true";
     !posix_spawnp(NULL, "true", NULL, NULL, words, environ))
CASE(posix_spawn_pid, WRITE, char *words[] = {"true", NULL};
     !posix_spawn(TIGHT(pid_t), "/bin/true", NULL, NULL, words, NULL))
CASE(popen_command, READ, pclose(popen(open_text("true"), "r")) == 0)
CASE(wordexp_text, READ, wordexp(open_text("a"), ONE(wordexp_t), WRDE_NOCMD) == 0)
CASE(ptrace_message, WRITE, ptrace(PTRACE_GETEVENTMSG, getpid(), 0, TIGHT(long)) == -1)

static const sigset_t *pending(void) {
  static sigset_t set;
  sigaddset(&set, SIGUSR1);
  sigprocmask(SIG_BLOCK, &set, NULL);
  raise(SIGUSR1);
  return &set;
}

CASE(sigemptyset_to, WRITE, !sigemptyset(TIGHT(sigset_t)))
CASE(sigfillset_freed, FREED, !sigfillset(GONE(sigset_t)))
CASE(sigorset_from, READ, !sigorset(ONE(sigset_t), ONE(sigset_t), TIGHT(sigset_t)))
CASE(sigpending_to, WRITE, !sigpending(TIGHT(sigset_t)))
CASE(sigprocmask_from, READ, !sigprocmask(SIG_BLOCK, TIGHT(sigset_t), NULL))
CASE(sigprocmask_wild, VALID, faults(sigprocmask(SIG_BLOCK, NULL, (sigset_t *)WILD)))
CASE(pthread_sigmask_to, WRITE, !pthread_sigmask(SIG_BLOCK, NULL, TIGHT(sigset_t)))
CASE(sigwait_to, WRITE, !sigwait(pending(), TIGHT(int)))
CASE(sigwaitinfo_to, WRITE, sigwaitinfo(pending(), TIGHT(siginfo_t)) == SIGUSR1)
CASE(sigtimedwait_timeout, READ, sigtimedwait(pending(), NULL, TIGHT(struct timespec)) == SIGUSR1)

int capget(cap_user_header_t, cap_user_data_t);

CASE(uname_to, WRITE, struct utsname *p = TIGHT(struct utsname);
     !uname(p) && same(p->sysname, "Linux"))
CASE(uname_stack, STACK, char small[16]; struct utsname names;
     !uname(bad ? (struct utsname *)HIDE(small) : &names))
CASE(sysinfo_to, WRITE, !sysinfo(TIGHT(struct sysinfo)))
CASE(getloadavg_to, WRITE, getloadavg(tight(3 * sizeof(double)), 9) == 3)
CASE(sched_getparam_to, WRITE, !sched_getparam(0, TIGHT(struct sched_param)))
CASE(sched_getaffinity_to, WRITE, !sched_getaffinity(0, sizeof(cpu_set_t), TIGHT(cpu_set_t)))
CASE(mincore_to, WRITE,
     !mincore(mmap(NULL, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4097, tight(2)))
CASE(getresuid_to, WRITE, !getresuid(ONE(uid_t), ONE(uid_t), TIGHT(uid_t)))
CASE(getresgid_to, WRITE, !getresgid(TIGHT(gid_t), ONE(gid_t), ONE(gid_t)))
CASE(getgroups_overstated, VALID, int count = getgroups(0, NULL);
     getgroups(count + 9, block(count * sizeof(gid_t))) == count)
CASE(capget_to, WRITE, struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
     !capget(&header, tight(24)))
CASE(capget_of_the_first_version, VALID,
     struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_1};
     !capget(&header, block(12)))
CASE(shmctl_to, WRITE, shmctl(0, IPC_INFO, tight(sizeof(struct shminfo))) >= 0)
CASE(eventfd_read_to, WRITE, !eventfd_read(eventfd(1, 0), TIGHT(eventfd_t)))

// A queue outlives its process, so a child makes the call and its parent removes the queue.
static bool passes_message(size_t sent_bytes, size_t received_bytes) {
  int queue = msgget(IPC_PRIVATE, 0600), status;
  if (!fork()) {
    long *message = block(sent_bytes);
    *message = 1;
    _exit(msgsnd(queue, message, 3, 0) || msgrcv(queue, block(received_bytes), 99, 0, 0) != 3);
  }
  wait(&status);
  msgctl(queue, IPC_RMID, NULL);
  if (WIFSIGNALED(status)) raise(WTERMSIG(status));
  return !status;
}

CASE(msgsnd_from, READ, passes_message(11 - bad, 11))
CASE(msgrcv_to, WRITE, passes_message(11, 11 - bad))

CASE(pthread_attr_getstacksize_to, WRITE, pthread_attr_t from; pthread_attr_init(&from);
     !pthread_attr_getstacksize(&from, TIGHT(size_t)))
CASE(pthread_attr_getstack_to, WRITE,
     !pthread_attr_getstack(ONE(pthread_attr_t), ONE(void *), TIGHT(size_t)))
CASE(pthread_mutexattr_gettype_to, WRITE,
     !pthread_mutexattr_gettype(ONE(pthread_mutexattr_t), TIGHT(int)))
CASE(pthread_getschedparam_to, WRITE,
     !pthread_getschedparam(pthread_self(), TIGHT(int), ONE(struct sched_param)))
CASE(pthread_getcpuclockid_to, WRITE, !pthread_getcpuclockid(pthread_self(), TIGHT(clockid_t)))
CASE(pthread_setname_from, READ, !pthread_setname_np(pthread_self(), open_text("a")))
CASE(pthread_getname_to, WRITE, !pthread_getname_np(pthread_self(), tight(16), 99))
CASE(pthread_setcancelstate_to, WRITE, !pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, TIGHT(int)))
CASE(sem_getvalue_to, WRITE, !sem_getvalue(ONE(sem_t), TIGHT(int)))
CASE(sem_timedwait_from, READ, sem_timedwait(ONE(sem_t), TIGHT(struct timespec)) == -1)
CASE(sem_open_name, READ, sem_open(open_text("/absent.semaphore"), 0) == SEM_FAILED)
CASE(sem_open_passes_its_value, VALID, char name[32]; int value;
     sprintf(name, "/case-%d", getpid()); sem_t *made = sem_open(name, O_CREAT, 0600, 5);
     !sem_unlink(name) && !sem_getvalue(made, &value) && value == 5)

CASE(times_to, WRITE, times(TIGHT(struct tms)) != -1)
CASE(clock_getres_to, WRITE, !clock_getres(CLOCK_REALTIME, TIGHT(struct timespec)))
CASE(clock_getcpuclockid_to, WRITE, !clock_getcpuclockid(0, TIGHT(clockid_t)))
CASE(clock_settime_from, READ, clock_settime(CLOCK_MONOTONIC, TIGHT(struct timespec)) == -1)
CASE(getitimer_to, WRITE, !getitimer(ITIMER_REAL, TIGHT(struct itimerval)))
CASE(setitimer_from, READ, !setitimer(ITIMER_REAL, TIGHT(struct itimerval), NULL))
CASE(timerfd_settime_old, WRITE,
     !timerfd_settime(timerfd_create(CLOCK_MONOTONIC, 0), 0, ONE(struct itimerspec),
                      TIGHT(struct itimerspec)))
CASE(gmtime_from, READ, gmtime(TIGHT(time_t))->tm_year == 70)
CASE(localtime_from, READ, localtime(TIGHT(time_t)))
CASE(ctime_from, READ, ctime(TIGHT(time_t)))
CASE(asctime_freed, FREED, asctime(GONE(struct tm)))
CASE(asctime_r_of_a_short_year, VALID, struct tm *date = ONE(struct tm); date->tm_year = -1899;
     char *p = block(23); asctime_r(date, p) == p)
CASE(mktime_freed, FREED, mktime(GONE(struct tm)) != -1)

static int terminal(void) { return posix_openpt(O_RDWR | O_NOCTTY); }

static int file_with_attribute(void) {
  int fd = open(".", O_TMPFILE | O_RDWR, 0600);
  if (fsetxattr(fd, "user.a", "\xff\xff", 2, 0)) exit(3);
  return fd;
}

CASE(statfs_to, WRITE, !statfs("/", TIGHT(struct statfs)))
CASE(fstatvfs_to, WRITE, !fstatvfs(null_file(), TIGHT(struct statvfs)))
CASE(fstatat_path, READ, !fstatat(AT_FDCWD, open_text("/"), ONE(struct stat), 0))
CASE(stat_path_in_freed_large_block, FREED,
     !stat(freed(strcpy(block(1 << 20), "/")), ONE(struct stat)))
CASE(fdopen_mode, READ, fdopen(null_file(), open_text("w")))
CASE(freopen_path, READ, freopen(open_text("/dev/null"), "r", stdin))
CASE(open_memstream_size, WRITE, open_memstream(ONE(char *), TIGHT(size_t)))
CASE(setbuf_buffer, WRITE, setbuf(null_stream(), tight(BUFSIZ)); true)
CASE(readdir_closed, FREED, DIR *folder = opendir("/"); if (bad) closedir(folder); readdir(folder))
CASE(readdir_r_to, WRITE, struct dirent *entry = tight(24), *found;
     !readdir_r(opendir("/proc/self/fd"), entry, &found) && found == entry &&
     same(entry->d_name, "."))
CASE(scandir_to, WRITE, scandir("/", TIGHT(struct dirent **), NULL, NULL) > 0)
CASE(glob_pattern, READ, !glob(open_text("/d*"), 0, NULL, ONE(glob_t)))
CASE(canonicalize_file_name_open, READ, canonicalize_file_name(open_text("/")))
CASE(readlink_negative_size, VALID, readlink("/proc/self/root", block(0), -1L - bad) == -1)
CASE(fgetxattr_to, WRITE, char *p = tight(2);
     fgetxattr(file_with_attribute(), "user.a", p, 99) == 2 && p[1] == '\xff')
CASE(flistxattr_to, WRITE, int fd = file_with_attribute(); ssize_t size = flistxattr(fd, NULL, 0);
     flistxattr(fd, tight(size), 999) == size)
CASE(name_to_handle_at_mount, WRITE,
     name_to_handle_at(AT_FDCWD, "/", ONE(struct file_handle), TIGHT(int), 0) == -1)
CASE(tcgetattr_to, WRITE, !tcgetattr(terminal(), TIGHT(struct termios)))
CASE(ptsname_r_to, WRITE, int fd = terminal(); !ptsname_r(fd, tight(strlen(ptsname(fd)) + 1), 99))
CASE(ctermid_to, WRITE, char *p = tight(9); ctermid(p) == p && same(p, ctermid(NULL)))
CASE(tmpnam_to, WRITE, char *p = tight(strlen(tmpnam(NULL)) + 1); tmpnam(p) == p)

static __attribute__((noinline)) bool is_first_frame(void **frames, int count) {
  return backtrace(frames, count) > 1 && frames[1] == __builtin_return_address(0);
}

CASE(backtrace_to, WRITE, HIDE(is_first_frame)(tight(2 * sizeof(void *)), 2))
CASE(backtrace_overstated, VALID, HIDE(is_first_frame)(block(32 * sizeof(void *)), 99))
CASE(backtrace_symbols_from, READ, backtrace_symbols(TIGHT(void *), 1))
