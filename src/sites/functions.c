#include "functions.h"

#include <elf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct image {
  const uint8_t *data;
  size_t bytes;
  const Elf64_Phdr *segments;
  size_t segment_count;
};

// .eh_frame_hdr with the only encodings that linkers for x86-64 emit.
struct table_header {
  uint8_t encodings[4];
  int32_t frames;
  uint32_t count;
};
static const uint8_t usual_encodings[4] = {1, 0x1b, 0x03, 0x3b};

struct table_entry {
  int32_t function, description;  // Relative to the header.
};

struct description {
  uint32_t length, common_part;
  int32_t function;  // Relative to this field.
  uint32_t function_bytes;
};

static bool fits(uint64_t offset, uint64_t bytes, uint64_t total) {
  return offset <= total && bytes <= total - offset;
}

static const uint8_t *image_at(const struct image *image, uint64_t address, uint64_t bytes,
                               uint32_t flags) {
  for (size_t i = 0; i < image->segment_count; i++) {
    const Elf64_Phdr *segment = &image->segments[i];
    uint64_t offset = address - segment->p_vaddr;
    if (segment->p_type == PT_LOAD && (segment->p_flags & flags) == flags &&
        fits(segment->p_offset, segment->p_filesz, image->bytes) &&
        fits(offset, bytes, segment->p_filesz))
      return image->data + segment->p_offset + offset;
  }
  return NULL;
}

static bool image_read(const struct image *image, uint64_t address, void *to, size_t bytes) {
  const uint8_t *from = image_at(image, address, bytes, PF_R);
  if (from) memcpy(to, from, bytes);
  return from != NULL;
}

static bool describe(const struct image *image, uint64_t table, struct table_entry entry,
                     struct function *function) {
  struct description description;
  uint64_t address = table + entry.description;
  if (!image_read(image, address, &description, sizeof description)) return false;
  function->address = table + entry.function;
  function->bytes = description.function_bytes;
  // glibc ends the descriptions of clone and clone3 just before their `syscall`.
  static const uint8_t call[] = {0x0f, 0x05};
  const uint8_t *next = image_at(image, function->address + function->bytes, sizeof call, PF_X);
  if (next && memcmp(next, call, sizeof call) == 0) function->bytes += sizeof call;
  function->code = image_at(image, function->address, function->bytes, PF_X);
  // Agreement with the table shows that the description is in the encoding assumed here.
  uint64_t start = address + offsetof(struct description, function) + description.function;
  return function->code && start == function->address;
}

static void visit_table(const struct image *image, uint64_t table, function_visitor *visit,
                        void *context) {
  struct table_header header;
  if (!image_read(image, table, &header, sizeof header)) return;
  if (memcmp(header.encodings, usual_encodings, sizeof usual_encodings) != 0) return;
  for (uint32_t i = 0; i < header.count; i++) {
    struct table_entry entry;
    struct function function;
    if (!image_read(image, table + sizeof header + i * sizeof entry, &entry, sizeof entry)) return;
    if (describe(image, table, entry, &function)) visit(&function, context);
  }
}

static void visit_image(const uint8_t *data, size_t bytes, function_visitor *visit, void *context) {
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)data;
  if (bytes < sizeof *header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) return;
  if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != EM_X86_64) return;
  if (!fits(header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr), bytes)) return;
  struct image image = {data, bytes, (const Elf64_Phdr *)(data + header->e_phoff), header->e_phnum};
  for (size_t i = 0; i < image.segment_count; i++)
    if (image.segments[i].p_type == PT_GNU_EH_FRAME)
      visit_table(&image, image.segments[i].p_vaddr, visit, context);
}

void functions_visit(const char *path, function_visitor *visit, void *context) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return;
  struct stat status;
  void *data = MAP_FAILED;
  if (fstat(fd, &status) == 0) data = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
  close(fd);
  if (data == MAP_FAILED) return;
  visit_image(data, status.st_size, visit, context);
  munmap(data, status.st_size);
}
