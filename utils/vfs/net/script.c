#include "net/script.h"

#include "base/bytes.h"
#include "core/outcome.h"
#include "socket_input.h"

static const char *delimiter;
static size_t delimiter_bytes;
static int dialogue_fd;
static const uint8_t *input;
static size_t input_bytes;

// An input with n delimiters has n + 1 messages, so `next` ends up beyond its size.
static struct {
  size_t next;
  size_t end;  // Of the message that has been sent in part; otherwise at most `next`.
} place;

void script_start(const char *text, int fd) {
  delimiter = text;
  delimiter_bytes = string_length(text);
  dialogue_fd = fd;
}

void script_begin_run(const uint8_t *data, size_t bytes) {
  input = data;
  input_bytes = bytes;
  place.next = place.end = 0;
}

bool script_has_more(void) {
  require_input();
  return place.next <= input_bytes;
}

static size_t find_end(size_t at) {
  for (; at + delimiter_bytes <= input_bytes; at++)
    if (bytes_equal(input + at, delimiter, delimiter_bytes)) return at;
  return input_bytes;
}

const uint8_t *script_take(size_t *bytes, size_t room, bool is_cut) {
  size_t start = place.next;
  if (place.end <= start) place.end = find_end(start);
  *bytes = min_size(place.end - start, room);
  bool is_over = is_cut || start + *bytes == place.end;
  place.next = is_over ? place.end + delimiter_bytes : start + *bytes;
  return input + start;
}

void script_record_bytes(const void *data, size_t bytes) {
  if (dialogue_fd) kernel(SYS_write, dialogue_fd, data, bytes);
}

void script_record_remark(bool is_from_target, size_t bytes) {
  struct peer_remark remark = {.is_from_target = is_from_target, .bytes = bytes};
  script_record_bytes(&remark, sizeof remark);
}

void script_record_end(bool is_from_target) {
  struct peer_remark remark = {.is_from_target = is_from_target, .is_end = true};
  script_record_bytes(&remark, sizeof remark);
}
