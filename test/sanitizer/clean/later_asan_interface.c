// Annotations move with a container's storage, and a hook can keep a block from being freed.
#include <stdlib.h>

void __sanitizer_annotate_contiguous_container(const void *, const void *, const void *,
                                               const void *);
void __sanitizer_copy_contiguous_container_annotations(const void *, const void *, const void *,
                                                       const void *);
int __asan_address_is_poisoned(const volatile void *);

static char *volatile kept;

int __sanitizer_ignore_free_hook(const volatile void *block) { return block == kept; }

int main(void) {
  char *from = malloc(32), *to = malloc(32);
  __sanitizer_annotate_contiguous_container(from, from + 32, from + 32, from + 11);
  __sanitizer_annotate_contiguous_container(to, to + 32, to + 32, to + 2);
  __sanitizer_copy_contiguous_container_annotations(from, from + 32, to, to + 32);
  int wrong = 0;
  for (int i = 0; i < 32; i++) wrong |= __asan_address_is_poisoned(to + i) != (i >= 11);
  kept = calloc(1, 1);
  free(kept);
  return wrong || kept[0];
}
