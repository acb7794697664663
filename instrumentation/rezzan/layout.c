#include "rezzan/layout.h"

#include "base/bytes.h"
#include "base/text.h"
#include "rezzan/options.h"
#include "rezzan/pattern.h"

enum { MAX_NAME_BYTES = 2000 };

static const char *shortened(const char *path) {
  return path ? text_past(path, options.strip_path_prefix) ?: path : "<null>";
}

static size_t source_place(char *text, size_t capacity, const struct symbol *symbol) {
  const char *file = shortened(symbol->file);
  if (!symbol->line) return text_format(text, capacity, "%s", file);
  if (!symbol->column) return text_format(text, capacity, "%s:%u", file, symbol->line);
  return text_format(text, capacity, "%s:%u:%u", file, symbol->line, symbol->column);
}

static size_t module_place(char *text, size_t capacity, const struct symbol *symbol) {
  if (!symbol->module) return text_format(text, capacity, "(<unknown module>)");
  return text_format(text, capacity, "(%s+0x%lx)", shortened(symbol->module), symbol->offset);
}

static size_t field(char *text, size_t capacity, char letter, const struct symbol *symbol) {
  const char *function = symbol->function;
  switch (letter) {
    case 'm': return text_format(text, capacity, "%s", shortened(symbol->module));
    case 'o': return text_format(text, capacity, "0x%lx", symbol->offset);
    case 'f':
    case 'g': return text_format(text, capacity, "%.*s", MAX_NAME_BYTES, function ?: "<null>");
    case 'q': return text_format(text, capacity, "0x0");
    case 's': return text_format(text, capacity, "%s", shortened(symbol->file));
    case 'l': return text_format(text, capacity, "%u", symbol->line);
    case 'c': return text_format(text, capacity, "%u", symbol->column);
    case 'F':
      return function ? text_format(text, capacity, "in %.*s", MAX_NAME_BYTES, function) : 0;
    case 'S': return source_place(text, capacity, symbol);
    case 'M': return module_place(text, capacity, symbol);
    case 'L': return (symbol->file ? source_place : module_place)(text, capacity, symbol);
    default: return text_format(text, capacity, "%c", letter);
  }
}

size_t layout_frame(char *text, size_t capacity, const char *format, size_t number, uintptr_t pc,
                    const struct symbol *symbol) {
  if (string_equal(format, "DEFAULT")) format = "    #%n %p %F %L";
  size_t used = 0;
  for (*text = '\0'; *format; format++) {
    if (*format != '%' || !format[1])
      used += text_format(text + used, capacity - used, "%c", *format);
    else if (*++format == 'n')
      used += text_format(text + used, capacity - used, "%zu", number);
    else if (*format == 'p')
      used += text_format(text + used, capacity - used, "0x%lx", pc);
    else
      used += field(text + used, capacity - used, *format, symbol);
  }
  return used;
}
