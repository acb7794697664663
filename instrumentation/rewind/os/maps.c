#include "rewind/os/maps.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>

#include "base/syscall.h"
#include "base/text.h"
#include "rewind/os/os.h"

struct parser {
  mapping_visitor *visit;
  void *context;
  struct mapping mapping;  // Visited when the next one begins, because its details follow it.
  char name[PATH_MAX];
};

static const char *skip_spaces(const char *text) {
  while (*text == ' ') text++;
  return text;
}

static const char *skip_field(const char *text) {
  while (*text && *text != ' ') text++;
  return skip_spaces(text);
}

static void finish_mapping(struct parser *parser) {
  if (parser->mapping.name) parser->visit(&parser->mapping, parser->context);
}

// start-end perms offset device inode name
static void begin_mapping(struct parser *parser, const char *line) {
  struct mapping mapping = {.name = parser->name};
  mapping.range.start = text_parse(&line, 16);
  line++;
  mapping.range.end = text_parse(&line, 16);
  line++;
  mapping.protection = (line[0] == 'r' ? PROT_READ : 0) | (line[1] == 'w' ? PROT_WRITE : 0) |
                       (line[2] == 'x' ? PROT_EXEC : 0);
  mapping.is_shared = line[3] == 's';
  line = skip_field(skip_field(skip_field(line)));
  mapping.inode = text_parse(&line, 10);
  text_format(parser->name, sizeof parser->name, "%s", skip_spaces(line));
  parser->mapping = mapping;
}

static void parse_flags(struct mapping *mapping, const char *line) {
  for (line = skip_field(line); *line; line = skip_field(line)) {
    mapping->is_mergeable |= string_after(line, "mg") != NULL;
    mapping->is_hugetlb |= string_after(line, "ht") != NULL;
    mapping->is_uncharged |= string_after(line, "nr") != NULL;
    mapping->is_wiped_by_fork |= string_after(line, "wf") != NULL;
    mapping->is_dropped_by_fork |= string_after(line, "dc") != NULL;
  }
}

static void parse_line(struct parser *parser, const char *line) {
  if (*line < 'A' || *line > 'Z') {
    finish_mapping(parser);
    begin_mapping(parser, line);
  } else if (string_after(line, "Anonymous:") || string_after(line, "Swap:")) {
    parser->mapping.has_own_pages |= *skip_field(line) != '0';
  } else if (string_after(line, "VmFlags:")) {
    parse_flags(&parser->mapping, line);
  }
}

static bool visit_file(const char *path, mapping_visitor *visit, void *context) {
  long fd = raw_syscall(SYS_open, path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return false;
  struct parser parser = {.visit = visit, .context = context};
  char block[PAGE_BYTES], line[PATH_MAX + 128];
  size_t length = 0;
  for (size_t got; (got = os_read((int)fd, block, sizeof block)) > 0;) {
    for (size_t i = 0; i < got; i++) {
      if (block[i] == '\n') {
        line[length] = '\0';
        parse_line(&parser, line);
        length = 0;
      } else if (length < sizeof line - 1) {
        line[length++] = block[i];
      }
    }
  }
  raw_syscall(SYS_close, fd);
  finish_mapping(&parser);
  return parser.mapping.name != NULL;
}

bool maps_visit(mapping_visitor *visit, void *context) {
  return visit_file("/proc/self/maps", visit, context);
}

bool maps_visit_in_detail(mapping_visitor *visit, void *context) {
  return visit_file("/proc/self/smaps", visit, context);
}
