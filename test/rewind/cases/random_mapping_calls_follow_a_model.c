// Runs share the first of their calls, so they get each other's pages, and then go separate ways.
// stability: any
#include "check.h"

#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>

enum { PAGE = 4096, MOST_PAGES = 12, UNMAPPED = -1, WRITABLE = PROT_READ | PROT_WRITE };
enum { ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };

// Every page that has ever been mapped. `mark` is at one place in it, and the rest is zero.
static struct page {
  char *start;
  int protection;
  char mark;
  bool is_from_start_up;
} pages[2048];
static size_t page_count;

static uint64_t state;
static char mark;
static sigjmp_buf back;

static size_t below(size_t limit) {
  state = state * 6364136223846793005UL + 1442695040888963407UL;
  return (state >> 33) % limit;
}

static struct page *find(const char *start) {
  for (size_t i = 0; i < page_count; i++)
    if (pages[i].start == start) return &pages[i];
  return NULL;
}

static size_t place_of(char value) { return (unsigned char)value * 16 + 15; }

static void on_fault(int number, siginfo_t *info, void *context) {
  siglongjmp(back, info->si_code);
}

static int fault_code(volatile char *place, bool writes) {
  int code = sigsetjmp(back, 1);
  if (code) return code;
  char value = *place;
  if (writes) *place = value;
  return 0;
}

static void check_page(const struct page *page) {
  static char expected[PAGE];
  if (page->protection == UNMAPPED || page->protection == PROT_NONE) {
    int code = page->protection == UNMAPPED ? SEGV_MAPERR : SEGV_ACCERR;
    CHECK(fault_code(page->start, false) == code);
    return;
  }
  expected[place_of(page->mark)] = page->mark;
  CHECK(memcmp(page->start, expected, PAGE) == 0);
  expected[place_of(page->mark)] = 0;
  if (page->protection == PROT_READ) CHECK(fault_code(page->start, true) == SEGV_ACCERR);
}

// Which pages are written depends on the input, but must not change the calls that follow.
static void use(struct page *page) {
  check_page(page);
  if (page->protection != WRITABLE || (page - pages + mark) % 3 == 0) return;
  page->start[place_of(page->mark)] = 0;
  page->mark = mark;
  page->start[place_of(mark)] = mark;
}

static void note_new(char *start, size_t size, int protection, bool replaces) {
  CHECK(start != MAP_FAILED);
  for (char *at = start; at < start + size; at += PAGE) {
    struct page *page = find(at);
    CHECK(!page || replaces || page->protection == UNMAPPED);
    CHECK(page_count < sizeof pages / sizeof *pages);
    if (!page) page = &pages[page_count++];
    *page = (struct page){.start = at, .protection = protection};
  }
}

static size_t any_size(void) { return (1 + below(MOST_PAGES)) * PAGE; }

static int any_protection(void) {
  return (int[]){WRITABLE, WRITABLE, WRITABLE, PROT_NONE, PROT_NONE, PROT_READ}[below(6)];
}

struct span {
  char *start;
  size_t size;
};

// NOLINTBEGIN(bugprone-macro-parentheses): `page` is a name.
#define FOR_EACH_PAGE(page, span)                                                          \
  for (struct page *page = find(span.start); page && page->start < span.start + span.size; \
       page = find(page->start + PAGE))
// NOLINTEND(bugprone-macro-parentheses)

// Neighbours that are all mapped, or all unmapped.
static struct span any_span(bool *is_mapped) {
  const struct page *first = &pages[page_count - 1 - below(1 + below(page_count))];
  struct span most = {first->start, any_size()}, span = {first->start, 0};
  *is_mapped = first->protection != UNMAPPED;
  FOR_EACH_PAGE(page, most) {
    if ((page->protection != UNMAPPED) != *is_mapped) break;
    span.size += PAGE;
  }
  return span;
}

static struct span map(int protection) {
  size_t size = any_size();
  char *start = mmap(NULL, size, protection, ANONYMOUS | (below(4) ? 0 : MAP_STACK), -1, 0);
  note_new(start, size, protection, false);
  return (struct span){start, size};
}

static void map_over(struct span span, int protection, int flags) {
  CHECK(mmap(span.start, span.size, protection, ANONYMOUS | flags, -1, 0) == span.start);
  note_new(span.start, span.size, protection, true);
}

static void unmap(struct span span) {
  CHECK(munmap(span.start, span.size) == 0);
  note_new(span.start, span.size, UNMAPPED, true);
}

static void protect(struct span span, int protection) {
  CHECK(mprotect(span.start, span.size, protection) == 0);
  FOR_EACH_PAGE(page, span) page->protection = protection;
}

static void discard(struct span span) {
  CHECK(madvise(span.start, span.size, MADV_DONTNEED) == 0);
  FOR_EACH_PAGE(page, span) page->mark = 0;
}

// One page is sure to lie in one of the kernel's mappings.
static void grow(struct page *page) {
  if (page->is_from_start_up) return;
  struct page old = *page;
  size_t size = any_size();
  char *start = mremap(old.start, PAGE, size, MREMAP_MAYMOVE);
  page->protection = UNMAPPED;
  note_new(start, size, old.protection, false);
  find(start)->mark = old.mark;
}

// A hint at a place that is taken leaves the choice to the kernel.
static void compare_with_the_kernels_choice(void) {
  struct span span = map(WRITABLE);
  unmap(span);
  void *taken = (void *)((uintptr_t)pages / PAGE * PAGE);
  CHECK(mmap(taken, span.size, WRITABLE, ANONYMOUS, -1, 0) == span.start);
  note_new(span.start, span.size, WRITABLE, false);
}

// These end the keeping of pages, so they come only after the shared calls.
static void make_rare_call(struct span span, bool is_mapped) {
  switch (below(4)) {
    case 0: compare_with_the_kernels_choice(); break;
    case 1: CHECK((msync(span.start, span.size, MS_ASYNC) == 0) == is_mapped); break;
    default: is_mapped ? grow(find(span.start)) : map_over(span, WRITABLE, MAP_FIXED_NOREPLACE);
  }
}

static void make_call(bool may_be_rare) {
  bool is_mapped;
  struct span span = any_span(&is_mapped);
  size_t choice = below(may_be_rare ? 14 : 12);
  if (choice >= 12) {
    make_rare_call(span, is_mapped);
  } else if (choice < 4 || !is_mapped) {
    span = map(any_protection());
  } else if (choice < 7) {
    unmap(span);
  } else if (choice < 10) {
    protect(span, any_protection());
  } else if (choice < 11) {
    map_over(span, below(4) ? PROT_NONE : WRITABLE, MAP_FIXED);
  } else {
    discard(span);
  }
  FOR_EACH_PAGE(page, span) use(page);
}

static void make_calls(uint64_t seed, int count, bool may_be_rare) {
  state = seed;
  while (count--) make_call(may_be_rare);
  for (size_t i = 0; i < page_count; i++) use(&pages[i]);
}

int main(int argc, char **argv) {
  CHECK(sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO},
                  NULL) == 0);
  mark = 1;
  for (int i = 0; i < 4; i++) map(i % 2 ? PROT_NONE : WRITABLE);
  for (size_t i = 0; i < page_count; i++) {
    pages[i].is_from_start_up = true;
    use(&pages[i]);
  }
  unsigned char input[2] = {0};
  read_input(argv[1], input, sizeof input);
  mark = (char)(input[0] | 2);
  make_calls(input[1] << 8 | input[0] % 2, 30, false);
  make_calls(input[1] << 8 | input[0] % 5, 20, false);
  make_calls(input[1] << 8 | input[0], 20, input[0] % 3 == 0);
  return 0;
}
