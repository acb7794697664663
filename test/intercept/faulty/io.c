#include <fcntl.h>
#include <netinet/in.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "cases.h"

char *gets(char *);

static char megabyte[1 << 20];

CASE(read_to, WRITE, char *p = tight(3); read(pipe_with("abcdef"), p, 3) == 3 && p[2] == 'c')
CASE(read_overstated_size, WRITE, char *p = tight(3);
     read(file_with("abc"), p, 9999) == 3 && p[2] == 'c')
CASE(read_stack, STACK, char to[16];
     read(file_with(letters(16 + 5000 * bad)), HIDE(to), 9999) == 16)
CASE(read_freed, FREED, read(pipe_with("a"), freed(block(64)), 64) == 1)
CASE(read_large_file, WRITE, read(file_with(letters(200000)), tight(200000), 1 << 30) == 200000)
CASE(read_large_pipe, WRITE, read(pipe_with(letters(30000)), tight(30000), 1 << 30) == 30000)
CASE(read_large_device, WRITE,
     read(open("/dev/zero", O_RDONLY), tight(3 << 20), 3 << 20) == 3 << 20)
CASE(read_file_of_unknown_size, WRITE,
     read(open("/proc/self/maps", O_RDONLY), block(bad ? 400 : 99999), 99999) > 400)
CASE(read_into_end_of_large_global, GLOBAL,
     read(file_with("abc"), HIDE(megabyte) + sizeof megabyte - 3 + bad, sizeof megabyte) == 3)
CASE(read_nothing_delivered, VALID, read(pipe_with(""), block(0), 99) == 0)
CASE(read_keeps_errno, VALID, errno = 77;
     read(pipe_with("a"), block(1), 1 << 20) == 1 && errno == 77)
CASE(read_wild, VALID,
     faults(read(pipe_with("a"), WILD, 1)) && faults(read(file_with("a"), WILD, 1 << 20)))
CASE(read_up_to_unmapped_page, VALID,
     char *p = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
     munmap(p + 4096, 4096); read(file_with("abc"), p + 4093, 99) == 3)
CASE(pread_to, WRITE, char *p = tight(2); pread(file_with("abc"), p, 9, 1) == 2 && *p == 'b')
CASE(pread64_to, WRITE, pread64(file_with("abc"), tight(2), 9, 1) == 2)
CASE(getrandom_to, WRITE, getrandom(tight(9), 9, 0) == 9)
CASE(recv_to, WRITE, recv(socket_with("abc"), tight(3), 99, 0) == 3)
CASE(recv_truncated, VALID, recv(socket_with("abcdef"), block(2), 2, MSG_TRUNC) == 6)
CASE(recvfrom_to, WRITE, recvfrom(socket_with("abc"), tight(3), 99, 0, NULL, NULL) == 3)
CASE(recvfrom_wild_size, VALID,
     faults(recvfrom(socket_with("a"), block(1), 1, 0, (struct sockaddr *)block(16),
                     (socklen_t *)WILD)))

// Binding to no name gives a socket one of eight bytes.
static int socket_with_named_sender(void) {
  int ends[2];
  struct sockaddr unnamed = {AF_UNIX};
  socketpair(AF_UNIX, SOCK_DGRAM, 0, ends);
  bind(ends[1], &unnamed, sizeof unnamed.sa_family);
  return write(ends[1], "a", 1) == 1 ? ends[0] : -1;
}

CASE(recvfrom_sender, WRITE, socklen_t size = 99;
     recvfrom(socket_with_named_sender(), block(1), 1, 0, (struct sockaddr *)tight(8), &size) == 1)

#define PAIR(second, size) ((struct iovec[]){{block(2), 2}, {second, size}})
#define MESSAGE(...) (&(struct msghdr){.msg_iovlen = 2, __VA_ARGS__})

CASE(readv_second, WRITE, readv(file_with("abcde"), PAIR(tight(3), 99), 2) == 5)
CASE(readv_stack, STACK, char to[16];
     readv(file_with(letters(18 + 5000 * bad)), PAIR(HIDE(to), 9999), 2) == 18 && to[15] == 'a')
CASE(readv_unreached, VALID, readv(file_with("ab"), PAIR(block(0), 99), 2) == 2)
CASE(readv_list, READ, readv(file_with("a"), tight(2 * sizeof(struct iovec)), 2) == 0)
CASE(readv_wild, VALID,
     faults(readv(file_with("a"), (struct iovec *)WILD, 1)) &&
         readv(file_with("a"), PAIR(NULL, 0), -1) == -1)
CASE(preadv_second, WRITE, preadv(file_with("abcde"), PAIR(tight(2), 99), 2, 1) == 4)
CASE(preadv2_second, WRITE, preadv2(file_with("abcde"), PAIR(tight(2), 99), 2, 1, 0) == 4)
CASE(recvmsg_data, WRITE,
     recvmsg(socket_with("abcde"), MESSAGE(.msg_iov = PAIR(tight(3), 9)), 0) == 5)
CASE(recvmsg_sender, WRITE,
     recvmsg(socket_with_named_sender(),
             MESSAGE(.msg_iov = PAIR(NULL, 0), .msg_name = tight(8), .msg_namelen = 99), 0) == 1)
CASE(recvmsg_wild, VALID, faults(recvmsg(socket_with("a"), (struct msghdr *)WILD, 0)))

CASE(fread_to, WRITE, char *p = tight(6);
     fread(p, 2, 3, stream_with("abcdefgh")) == 3 && p[5] == 'f')
CASE(fread_partial_item, WRITE, char *p = tight(5);
     fread(p, 2, 9, stream_with("abcde")) == 2 && p[4] == 'e')
CASE(fread_large, WRITE, fread(tight(100000), 1, 1 << 30, stream_with(letters(100000))) == 100000)
CASE(fread_memory_stream, WRITE,
     fread(tight(50000), 1, 1 << 20, fmemopen(letters(50000), 50000, "r")) == 50000)
CASE(fread_nothing, VALID, fread(WILD, 0, 5, stream_with("a")) == 0)
CASE(fread_unlocked_to, WRITE, fread_unlocked(tight(20), 1, 99, stream_with(letters(20))) == 20)
CASE(fgets_to, WRITE, char *p = tight(4);
     fgets(p, 99, stream_with("ab\ncdef")) == p && same(p, "ab\n"))
CASE(fgets_buffered_line, WRITE, FILE *stream = stream_with("-ab\ncdef"); getc(stream);
     same(fgets(tight(4), 1 << 20, stream), "ab\n"))
CASE(fgets_cut, WRITE, same(fgets(tight(3), 3, stream_with("abcdef")), "ab"))
CASE(fgets_embedded_zero, WRITE, fgets(tight(5), 99, fmemopen("a\0\xff\0", 4, "r"))[2] == '\xff')
CASE(fgets_at_end, VALID, char *p = text("x"); !fgets(p, 99, stream_with("")) && same(p, "x"))
CASE(fgets_no_room, VALID,
     !fgets(block(0), -bad, stream_with("a")) && !fgets(block(0), bad - 1, stream_with("a")))
CASE(fgets_unlocked_to, WRITE, fgets_unlocked(tight(3), 99, stream_with("ab")))
CASE(fgetws_to, WRITE, FILE *stream = stream_with("ab\n"); char path[32];
     sprintf(path, "/proc/self/fd/%d", fileno(stream));
     wide_same(fgetws(wide_tight(4), 99, fopen(path, "r")), L"ab\n"))
CASE(gets_to, WRITE, stdin_with("abc\n\nd"); same(gets(tight(4)), "abc") &&
                                             same(gets(block(1)), "") &&
                                             same(gets(block(2)), "d") && !gets(block(0)))
CASE(getline_overstated_capacity, WRITE, char *p = tight(4); size_t capacity = 99;
     getline(&p, &capacity, stream_with("ab\ncd")) == 3)
CASE(getline_grows, VALID, char *p = block(2); size_t capacity = 2;
     getline(&p, &capacity, stream_with(letters(500))) == 500)
CASE(getline_allocates, VALID, char *p = NULL; size_t capacity = 120;
     getline(&p, &capacity, stream_with("ab")) == 2)
CASE(getdelim_freed, FREED, char *p = freed(block(16)); size_t capacity = 16;
     getdelim(&p, &capacity, ',', stream_with("ab,cd")) == 3)

CASE(write_from, READ, write(null_file(), tight(9), 9) == 9)
CASE(write_freed, FREED, write(file_with(""), freed(block(9)), 9) == 9)
CASE(write_wild, VALID, faults(write(file_with(""), WILD, 9)) && write(null_file(), WILD, 9) == 9)
CASE(write_refused, VALID, write(-1, block(1), 9) == -1 && errno == EBADF)
CASE(pwrite_from, READ, pwrite(file_with(""), tight(9), 9, 1) == 9)
CASE(pwrite64_from, READ, pwrite64(file_with(""), tight(9), 9, 1) == 9)
CASE(send_from, READ, send(datagram_socket(), tight(9), 9, 0) == 9)
CASE(sendto_from, READ, sendto(datagram_socket(), tight(9), 9, 0, NULL, 0) == 9)
CASE(writev_second, READ, writev(null_file(), PAIR(tight(3), 3), 2) == 5)
CASE(pwritev_second, READ, pwritev(file_with(""), PAIR(tight(3), 3), 2, 1) == 5)
CASE(sendmsg_data, READ, sendmsg(datagram_socket(), MESSAGE(.msg_iov = PAIR(tight(3), 3)), 0) == 5)
CASE(fwrite_from, READ, fwrite(tight(9), 3, 3, null_stream()) == 3)
CASE(fwrite_unlocked_from, READ, fwrite_unlocked(tight(30), 3, 10, null_stream()) == 10)
CASE(puts_open, READ, puts(open_text("abc")) >= 0)
CASE(fputs_freed, FREED, fputs(freed(text("abc")), null_stream()) >= 0)
CASE(fputs_unlocked_open, READ, fputs_unlocked(open_text("abc"), null_stream()) >= 0)
CASE(fputws_open, READ, fputws(wide_open_text(L"abc"), null_stream()) >= 0)
CASE(perror_open, READ, perror(NULL); perror(open_text("abc")); true)
CASE(fclose_twice, FREED, FILE *stream = null_stream(); if (bad) fclose(stream);
     fclose(stream) == 0)
CASE(fflush_closed, FREED, FILE *stream = null_stream(); if (bad) fclose(stream);
     !fflush(NULL) && !fflush(stream))

CASE(read_size_past_user_space, VALID, faults(read(file_with("abc"), block(1), -1L - bad)))
CASE(readv_negative_size, VALID, readv(file_with("abc"), PAIR(block(0), -1), 2) == -1)
CASE(write_freed_large_block, FREED, write(file_with(""), freed(block(1 << 20)), 9) == 9)
CASE(writev_freed_large_block, FREED,
     writev(datagram_socket(), PAIR(freed(block(1 << 20)), 9), 2) == 11)

static int tcp_socket_with(const char *content) {
  struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(listener, (struct sockaddr *)&address, size) || listen(listener, 1) ||
      getsockname(listener, (struct sockaddr *)&address, &size) ||
      connect(client, (struct sockaddr *)&address, size) ||
      write(client, content, strlen(content)) < 0)
    exit(3);
  return accept(listener, NULL, NULL);
}

enum { DISCARD = MSG_TRUNC | MSG_WAITALL };

CASE(recv_discards, VALID, char *p = text("x");
     recv(tcp_socket_with("abcde"), HIDE(p), 5, DISCARD) == 5 && same(p, "x"))
CASE(recvmsg_discards, VALID,
     recvmsg(tcp_socket_with("abcde"), MESSAGE(.msg_iov = PAIR(block(0), 3)), DISCARD) == 5)
CASE(recv_truncates_and_stores, WRITE, recv(socket_with("abcdef"), tight(3), 3, MSG_TRUNC) == 6)
CASE(accept4_to, WRITE, int listener = socket(AF_UNIX, SOCK_STREAM, 0);
     struct sockaddr name = {AF_UNIX}; socklen_t size = sizeof name;
     !bind(listener, &name, sizeof name.sa_family) && !listen(listener, 1) &&
     !getsockname(listener, &name, &size) &&
     !connect(socket(AF_UNIX, SOCK_STREAM, 0), &name, size) &&
     accept4(listener, (struct sockaddr *)tight(2), &size, 0) > 0)

#define MESSAGES(first, second) \
  ((struct mmsghdr[]){{*MESSAGE(.msg_iov = first)}, {*MESSAGE(.msg_iov = second)}})

static int socket_with_two(const char *content) {
  int ends[2];
  socketpair(AF_UNIX, SOCK_DGRAM, 0, ends);
  for (int i = 0; i < 2; i++)
    if (write(ends[1], content, strlen(content)) < 0) exit(3);
  return ends[0];
}

CASE(recvmmsg_second, WRITE, char *p = tight(3);
     struct mmsghdr *list = MESSAGES(PAIR(block(3), 99), PAIR(p, 99));
     recvmmsg(socket_with_two("abcde"), list, 2, 0, NULL) == 2 && list[1].msg_len == 5 &&
     p[2] == 'e')
CASE(recvmmsg_list, WRITE, recvmmsg(socket_with("a"), TIGHT(struct mmsghdr), 1, 0, NULL) == 1)
CASE(sendmmsg_second, READ,
     sendmmsg(datagram_socket(), MESSAGES(PAIR(NULL, 0), PAIR(tight(3), 3)), 2, 0) == 2)
CASE(process_vm_readv_to, WRITE,
     process_vm_readv(getpid(), PAIR(tight(3), 9), 2, PAIR(block(3), 3), 2, 0) == 5)
CASE(process_vm_writev_from, READ,
     process_vm_writev(getpid(), PAIR(tight(3), 3), 2, PAIR(block(3), 3), 2, 0) == 5)
