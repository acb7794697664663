#include "net/place.h"

#include "base/bytes.h"
#include "base/text.h"
#include "tree/path.h"

static const struct peer_setting *chosen;
static char absolute_path[PATH_MAX];  // A server may change its working directory.

void place_start(const struct peer_setting *setting) {
  chosen = setting;
  if (setting->kind != PEER_UNIX) return;
  size_t length = setting->path[0] == '/' ? 0 : path_spell(absolute_path, tree.cwd->name);
  text_format(absolute_path + length, sizeof absolute_path - length, "/%s", setting->path);
}

bool peer_has_port(int type, in_port_t port) {
  return network_is_isolated && chosen->kind == (type == SOCK_STREAM ? PEER_TCP : PEER_UDP) &&
         chosen->port == __builtin_bswap16(port);
}

static long locate(const struct call *call) {
  const char *path = (const char *)call->arg[0];
  return (long)path_locate_text(AT_FDCWD, path, string_length(path), PATH_FOLLOW).entry;
}

// NULL if even the folder is missing.
static const struct entry *entry_at(const char *path) {
  long result = outcome_of_nested(locate, &(struct call){.arg = {(long)path}});
  return result > 0 ? (const struct entry *)result : NULL;
}

static bool is_chosen_path(const char *path) {
  if (string_equal(path, chosen->path)) return true;
  const struct entry *entry = entry_at(path);
  return entry && entry == entry_at(absolute_path);
}

bool place_is_chosen(const struct socket *socket, const struct address *address) {
  if (socket_is_internet(socket)) return peer_has_port(socket->type, address_port(address));
  if (!network_is_isolated || chosen->kind != PEER_UNIX || socket->family != AF_UNIX) return false;
  const char *path = address_path(address);
  // Programs differ on whether an abstract name is padded with zeros.
  if (chosen->path[0] == '@') return !path[0] && string_equal(path + 1, chosen->path + 1);
  return path[0] && is_chosen_path(path);
}

size_t place_spell(char *text, size_t capacity, const struct socket *socket,
                   const struct address *address) {
  if (socket_is_internet(socket))
    return text_format(text, capacity, "%s:%u", socket->type == SOCK_STREAM ? "tcp" : "udp",
                       __builtin_bswap16(address_port(address)));
  const char *path = address_path(address);
  return text_format(text, capacity, "unix:%s%s", *path ? "" : "@", *path ? path : path + 1);
}

static bool is_listed(const char *list, const char *name) {
  for (const char *at = list; *at; at++) {
    const char *rest = at == list || at[-1] == ' ' ? string_after(at, name) : NULL;
    if (rest && (!*rest || *rest == ',')) return true;
  }
  return false;
}

void place_add_to_list(char list[PEER_PLACES_BYTES], const struct socket *socket,
                       const struct address *address) {
  char name[sizeof "unix:" + sizeof address->storage];
  size_t length = place_spell(name, sizeof name, socket, address), used = string_length(list);
  if (is_listed(list, name) || used + sizeof ", " + length > PEER_PLACES_BYTES) return;
  text_format(list + used, PEER_PLACES_BYTES - used, "%s%s", used ? ", " : "", name);
}
