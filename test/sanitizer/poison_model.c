// poison_model SEED PLACE: random poisoning of a pool, compared with a model of ASan's shadow.
#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define REQUIRE(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

enum { BYTES = 200003, STEPS = 400 };

static unsigned char allowed[BYTES / 8 + 1], contents[BYTES];

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

static void apply(unsigned char *pool, size_t begin, size_t end, int is_poison) {
  (is_poison ? __asan_poison_memory_region : __asan_unpoison_memory_region)(pool + begin,
                                                                            end - begin);
  for (size_t word = begin / 8 * 8; word < end && begin < end; word += 8) {
    size_t low = begin > word ? begin - word : 0, high = least(end - word, 8);
    unsigned char *count = &allowed[word / 8];
    if (is_poison && high >= *count) *count = least(*count, low);
    if (!is_poison && high > *count) *count = high;
  }
}

__attribute__((noinline, no_sanitize("address"))) static int swap_unchecked(unsigned char *byte,
                                                                            int value) {
  int old = *byte;
  *byte = value;
  return old;
}

static void compare(unsigned char *pool, size_t at) {
  if (at >= BYTES) return;
  int is_poisoned = at % 8 >= allowed[at / 8];
  REQUIRE(__asan_address_is_poisoned(pool + at) == is_poisoned);
  REQUIRE(is_poisoned || pool[at] == contents[at]);
  int value = random() % 2 ? 0xf9 : random() % 256;
  REQUIRE(swap_unchecked(pool + at, value) == contents[at]);
  contents[at] = value;
}

static void exercise(unsigned char *pool, size_t usable) {
  memset(allowed, 8, sizeof allowed);
  allowed[BYTES / 8] = least(usable - BYTES / 8 * 8, 8);
  apply(pool, 0, BYTES, 1);
  for (int step = 0; step < STEPS; step++) {
    size_t begin = random() % BYTES, end = least(begin + random() % (2L << random() % 17), BYTES);
    apply(pool, begin, end, random() % 2);
    for (size_t i = 0; i < 24; i++) compare(pool, begin - 12 + i), compare(pool, end - 12 + i);
    for (size_t i = 0; i < 24; i++) compare(pool, random() % BYTES);
  }
  apply(pool, 0, BYTES, 0);
  REQUIRE(memcmp(pool, contents, BYTES) == 0);
}

static void exercise_on_stack(void) {
  unsigned char local[BYTES] = {0};
  exercise(local, BYTES);
}

int main(int argc, char **argv) {
  static _Alignas(8) unsigned char global[BYTES];
  REQUIRE(argc == 3);
  srandom(strtoul(argv[1], NULL, 10));
  if (!strcmp(argv[2], "global")) exercise(global, BYTES);
  if (!strcmp(argv[2], "stack")) exercise_on_stack();
  unsigned char *block = calloc(BYTES, 1);
  if (!strcmp(argv[2], "heap")) exercise(block, BYTES);
  free(block);
  if (!strcmp(argv[2], "mapping"))
    exercise(mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), -1UL);
  return 0;
}
