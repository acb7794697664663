#include "base/text.h"

#include <errno.h>
#include <stdbool.h>

#include "base/syscall.h"

struct output {
  char *next;
  char *last;  // Reserved for the terminator.
};

struct conversion {
  char padding;
  size_t width;
  size_t precision;
  bool is_long;
};

static void put(struct output *out, char c) {
  if (out->next < out->last) *out->next++ = c;
}

static void put_string(struct output *out, const char *text, size_t limit) {
  for (size_t i = 0; i < limit && text[i]; i++) put(out, text[i]);
}

static void put_number(struct output *out, const struct conversion *how, uint64_t value,
                       unsigned base) {
  char digits[20];
  size_t count = 0;
  do {
    digits[count++] = "0123456789abcdef"[value % base];
    value /= base;
  } while (value);
  for (size_t i = count; i < how->width; i++) put(out, how->padding);
  while (count) put(out, digits[--count]);
}

static struct conversion parse_conversion(const char **format, va_list *arguments) {
  struct conversion how = {.padding = **format == '0' ? '0' : ' ', .precision = SIZE_MAX};
  how.width = text_parse(format, 10);
  if ((*format)[0] == '.' && (*format)[1] == '*') {
    how.precision = va_arg(*arguments, int);
    *format += 2;
  }
  for (; **format == 'l' || **format == 'z'; ++*format) how.is_long = true;
  return how;
}

static void put_argument(struct output *out, char kind, const struct conversion *how,
                         va_list *arguments) {
  if (kind == 's') {
    put_string(out, va_arg(*arguments, const char *), how->precision);
  } else if (kind == 'c') {
    put(out, (char)va_arg(*arguments, int));
  } else if (kind == 'd') {
    long value = how->is_long ? va_arg(*arguments, long) : va_arg(*arguments, int);
    if (value < 0) put(out, '-');
    put_number(out, how, value < 0 ? -(uint64_t)value : (uint64_t)value, 10);
  } else if (kind == 'u' || kind == 'x') {
    uint64_t value = how->is_long ? va_arg(*arguments, uint64_t) : va_arg(*arguments, unsigned);
    put_number(out, how, value, kind == 'x' ? 16 : 10);
  } else if (kind == 'p') {
    const struct conversion address = {.padding = '0', .width = 12};
    put_string(out, "0x", 2);
    put_number(out, &address, (uintptr_t)va_arg(*arguments, void *), 16);
  } else {
    put(out, kind);
  }
}

size_t text_vformat(char *buffer, size_t capacity, const char *format, va_list arguments) {
  struct output out = {buffer, buffer + capacity - 1};
  va_list rest;
  va_copy(rest, arguments);
  while (*format) {
    char c = *format++;
    if (c != '%') {
      put(&out, c);
      continue;
    }
    struct conversion how = parse_conversion(&format, &rest);
    if (*format) put_argument(&out, *format++, &how, &rest);
  }
  va_end(rest);
  *out.next = '\0';
  return out.next - buffer;
}

size_t text_format(char *buffer, size_t capacity, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  size_t length = text_vformat(buffer, capacity, format, arguments);
  va_end(arguments);
  return length;
}

void text_print(int fd, const char *format, ...) {
  char line[1024];
  va_list arguments;
  va_start(arguments, format);
  size_t length = text_vformat(line, sizeof line, format, arguments);
  va_end(arguments);
  for (size_t done = 0; done < length;) {
    long wrote = raw_syscall(SYS_write, fd, line + done, length - done);
    if (wrote == -EINTR) continue;
    if (wrote <= 0) return;
    done += wrote;
  }
}

static unsigned digit_value(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  if (c >= 'a' && c <= 'f') return c - 'a' + 10;
  if (c >= 'A' && c <= 'F') return c - 'A' + 10;
  return 16;
}

uint64_t text_parse(const char **cursor, unsigned base) {
  uint64_t value = 0;
  for (unsigned digit; (digit = digit_value(**cursor)) < base; ++*cursor)
    value = value > (UINT64_MAX - digit) / base ? UINT64_MAX : value * base + digit;
  return value;
}
