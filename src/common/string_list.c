#include "common/string_list.h"

#include <stdlib.h>

#include "common/alloc.h"

static void adopt(struct string_list *list, char *text) {
  if (list->count + 2 > list->capacity) {
    list->capacity = 2 * list->capacity + 16;
    list->items = checked_realloc(list->items, list->capacity, sizeof *list->items);
  }
  list->items[list->count++] = text;
  list->items[list->count] = NULL;
}

void string_list_add(struct string_list *list, const char *text) {
  adopt(list, checked_strdup(text));
}

void string_list_add_all(struct string_list *list, char *const *texts) {
  for (; texts && *texts; texts++) string_list_add(list, *texts);
}

void string_list_add_split(struct string_list *list, const char *text, const char *separators) {
  while (*(text += strspn(text, separators))) {
    size_t length = strcspn(text, separators);
    adopt(list, checked_format("%.*s", (int)length, text));
    text += length;
  }
}

bool string_list_contains(const struct string_list *list, const char *text) {
  for (size_t i = 0; i < list->count; i++)
    if (equals(list->items[i], text)) return true;
  return false;
}

void string_list_free(struct string_list *list) {
  for (size_t i = 0; i < list->count; i++) free(list->items[i]);
  free(list->items);
  *list = (struct string_list){0};
}
