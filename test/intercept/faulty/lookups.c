// Users, hosts, addresses and other things that libc looks up or computes.

#include <arpa/inet.h>
#include <dlfcn.h>
#include <grp.h>
#include <ifaddrs.h>
#include <libintl.h>
#include <math.h>
#include <mntent.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/ether.h>
#include <poll.h>
#include <pwd.h>
#include <regex.h>

#include "cases.h"

#define ENTRY(type) ONE(struct type)
#define FOUND(type) ONE(struct type *)
#define ROOMY block(4096), 4096

CASE(getpwnam_open, READ, getpwnam(open_text("root")))
CASE(getpwnam_r_entry, WRITE, !getpwnam_r("root", TIGHT(struct passwd), ROOMY, FOUND(passwd)))
CASE(getpwuid_r_buffer, WRITE, struct passwd *entry = ENTRY(passwd);
     !getpwuid_r(0, entry, block(bad ? 8 : 4096), 4096, FOUND(passwd)) &&
     same(entry->pw_name, "root"))
CASE(getpwuid_r_says_that_it_needs_more, VALID,
     getpwuid_r(0, ENTRY(passwd), block(8), 8, FOUND(passwd)) == ERANGE)
CASE(fgetpwent_r_freed, FREED,
     !fgetpwent_r(stream_with("a:x:1:1::/:\n"), ENTRY(passwd), freed(block(99)), 99, FOUND(passwd)))
CASE(getgrnam_open, READ, getgrnam(open_text("root")))
CASE(getgrgid_r_found, WRITE, !getgrgid_r(0, ENTRY(group), ROOMY, TIGHT(struct group *)))
CASE(getgrouplist_to, WRITE, int count = 1; gid_t *groups = TIGHT(gid_t);
     getgrouplist("no such user", 7, groups, &count) == 1 && *groups == 7)
CASE(getprotobyname_open, READ, getprotobyname(open_text("no such protocol")) == NULL)
CASE(gethostbyname_open, READ, gethostbyname(open_text("127.0.0.1")))
CASE(gethostbyname_r_error, WRITE,
     !gethostbyname_r("127.0.0.1", ENTRY(hostent), ROOMY, FOUND(hostent), TIGHT(int)))
CASE(gethostbyname2_r_buffer, WRITE,
     !gethostbyname2_r("127.0.0.1", AF_INET, ENTRY(hostent), block(bad ? 8 : 999), 4096,
                       FOUND(hostent), ONE(int)))
CASE(getmntent_r_buffer, WRITE,
     getmntent_r(stream_with("a b c defg"), ENTRY(mntent), tight(11), 11))

static const struct addrinfo numeric = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV};
static const struct sockaddr_in anywhere = {AF_INET};

CASE(getaddrinfo_service, READ,
     !getaddrinfo("127.0.0.1", open_text("1"), &numeric, FOUND(addrinfo)))
CASE(getaddrinfo_to, WRITE, !getaddrinfo("127.0.0.1", NULL, &numeric, TIGHT(struct addrinfo *)))
CASE(getnameinfo_host, WRITE, char *p = tight(8);
     !getnameinfo((const struct sockaddr *)&anywhere, sizeof anywhere, p, 99, NULL, 0,
                  NI_NUMERICHOST) &&
     same(p, "0.0.0.0"))
CASE(getsockopt_to, WRITE, socklen_t size = 99; int *type = TIGHT(int);
     !getsockopt(datagram_socket(), SOL_SOCKET, SO_TYPE, type, &size) && *type == SOCK_DGRAM)
CASE(getsockopt_size, WRITE,
     !getsockopt(datagram_socket(), SOL_SOCKET, SO_TYPE, ONE(int), TIGHT(socklen_t)))
CASE(getifaddrs_to, WRITE, !getifaddrs(TIGHT(struct ifaddrs *)))
CASE(if_nametoindex_open, READ, if_nametoindex(open_text("lo")))
CASE(if_indextoname_to, WRITE, char *p = tight(IF_NAMESIZE);
     if_indextoname(if_nametoindex("lo"), p) == p && same(p, "lo"))
CASE(inet_aton_to, WRITE,
     inet_aton("255.255.255.255", TIGHT(struct in_addr)) && inet_aton("1", NULL))
CASE(ether_aton_r_to, WRITE, ether_aton_r("1:2:3:4:5:ff", TIGHT(struct ether_addr)))
CASE(ether_ntoa_r_to, WRITE, char *p = tight(12); ether_ntoa_r(ENTRY(ether_addr), p) == p)
CASE(ether_line_host, WRITE, !ether_line("1:2:3:4:5:6 ab", ENTRY(ether_addr), tight(3)))
CASE(ppoll_timeout, READ, !ppoll(NULL, 0, TIGHT(struct timespec), NULL))
CASE(poll_refuses_a_vast_count, VALID, poll(ENTRY(pollfd), -1L - bad, 0) == -1 && errno == EINVAL)

CASE(setlocale_open, READ, setlocale(LC_ALL, open_text("C")))
CASE(textdomain_open, READ, textdomain(open_text("a")))
CASE(gnu_strerror_r_to, WRITE, char *p = tight(sizeof "Unknown error 9999");
     strerror_r(9999, p, 99) == p && strerror_r(0, block(0), 99))
CASE(regerror_to, WRITE, regerror(REG_NOMATCH, NULL, tight(9), 99) == 9)
CASE(regfree_freed, FREED, regfree(GONE(regex_t)); true)

CASE(sincos_to, WRITE, double *cosine = TIGHT(double); HIDE(sincos)(0, ONE(double), cosine);
     *cosine == 1)
CASE(remquof_to, WRITE, HIDE(remquof)(7, 3, TIGHT(int)) == 1)
CASE(lgammal_r_to, WRITE, HIDE(lgammal_r)(1, TIGHT(int)) == 0)
CASE(rand_r_seed, WRITE, rand_r(TIGHT(unsigned)) >= 0)
CASE(drand48_r_to, WRITE, !drand48_r(ENTRY(drand48_data), TIGHT(double)))

CASE(dlerror_starts_clear, VALID, !dlerror())
CASE(dlerror_stays_pending, VALID,
     !dlopen("/absent.so", RTLD_NOW) && strlen(text("a")) && dlerror())
