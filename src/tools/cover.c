#include "tools/cover.h"

#include <errno.h>
#include <fts.h>
#include <locale.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/alloc.h"
#include "common/string_list.h"

enum { FIRST_SLOTS = 4096 };

// An edge with its bucket of hits, as the text of a trace's line.
struct tuple {
  char text[16];
  size_t inputs, best;
  bool is_covered;
};

// Open addressing. The capacity is a power of two, and at least half of the slots are empty.
struct tuples {
  struct tuple *slots;
  size_t capacity, count;
};

// Ties go by the user's locale, as they do in the script's `sort`.
static int by_preference(const void *left, const void *right) {
  const struct candidate *a = left, *b = right;
  return a->bytes != b->bytes ? (a->bytes < b->bytes ? -1 : 1) : strcoll(b->path, a->path);
}

struct corpus cover_list(const char *folder, bool skips_empty) {
  struct corpus corpus = {0};
  size_t capacity = 0;
  FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW, NULL);
  if (!walk) fail("cannot read '%s': %s", folder, strerror(errno));
  for (const FTSENT *entry; (entry = fts_read(walk));) {
    if (entry->fts_info != FTS_F || (skips_empty && !entry->fts_statp->st_size)) continue;
    if (corpus.count == capacity)
      corpus.items =
          checked_realloc(corpus.items, capacity = 2 * capacity + 1, sizeof *corpus.items);
    char *path = checked_strdup(entry->fts_path);
    corpus.items[corpus.count++] =
        (struct candidate){path, strrchr(path, '/') + 1, entry->fts_statp->st_size, false};
  }
  fts_close(walk);
  setlocale(LC_COLLATE, "");
  if (corpus.count) qsort(corpus.items, corpus.count, sizeof *corpus.items, by_preference);
  return corpus;
}

static struct tuple *slot_of(const struct tuples *tuples, const char *text) {
  size_t index = 0;
  for (const char *digit = text; *digit; digit++) index = (index + *digit) * 0x9e3779b1;
  for (index >>= 8;; index++) {
    struct tuple *slot = &tuples->slots[index & (tuples->capacity - 1)];
    if (!slot->inputs || equals(slot->text, text)) return slot;
  }
}

static void make_room(struct tuples *tuples) {
  if (2 * tuples->count < tuples->capacity) return;
  struct tuples old = *tuples;
  tuples->capacity = 2 * old.capacity;
  tuples->slots = checked_calloc(tuples->capacity, sizeof *tuples->slots);
  for (size_t i = 0; i < old.capacity; i++)
    if (old.slots[i].inputs) *slot_of(tuples, old.slots[i].text) = old.slots[i];
  free(old.slots);
}

typedef void line_visitor(struct tuples *tuples, const char *text, size_t input);

// An input that crashes has an empty trace, and one in a hidden folder has none.
static void read_trace(const char *traces, const struct corpus *corpus, size_t input,
                       struct tuples *tuples, line_visitor *visit) {
  char *path = checked_format("%s/%s", traces, corpus->items[input].name);
  FILE *trace = fopen(path, "re");
  if (!trace && errno != ENOENT) fail("cannot read '%s': %s", path, strerror(errno));
  for (char text[sizeof tuples->slots->text]; trace && fgets_unlocked(text, sizeof text, trace);)
    visit(tuples, text, input);
  if (trace) fclose(trace);
  free(path);
}

static void count(struct tuples *tuples, const char *text, size_t input) {
  make_room(tuples);
  struct tuple *tuple = slot_of(tuples, text);
  if (tuple->inputs++) return;
  memcpy(tuple->text, text, strlen(text) + 1);
  tuple->best = input;
  tuples->count++;
}

static void mark_covered(struct tuples *tuples, const char *text, size_t input) {
  (void)input;
  slot_of(tuples, text)->is_covered = true;
}

static int by_rarity(const void *left, const void *right) {
  const struct tuple *a = *(const struct tuple *const *)left,
                     *b = *(const struct tuple *const *)right;
  return a->inputs != b->inputs ? (a->inputs < b->inputs ? -1 : 1) : strcmp(a->text, b->text);
}

static int by_name(const void *left, const void *right) {
  return strcmp(((const struct candidate *)left)->name, ((const struct candidate *)right)->name);
}

static void keep_node(void *node) { (void)node; }

// Files of one name share a trace, and the largest stands for all. So in a queue, an entry stands
// for the empty markers of it that are in .state.
static void pass_choices_to_namesakes(struct corpus *corpus) {
  void *largest = NULL;
  for (size_t i = corpus->count; i-- > 0;) {
    struct candidate *item = &corpus->items[i], **found = tsearch(item, &largest, by_name);
    if (!found) fail("out of memory");
    bool is_chosen = item->is_chosen;
    item->is_chosen = false;
    (*found)->is_chosen |= is_chosen;
  }
  tdestroy(largest, keep_node);
}

size_t cover_choose(struct corpus *corpus, const char *traces) {
  struct tuples tuples = {checked_calloc(FIRST_SLOTS, sizeof *tuples.slots), FIRST_SLOTS, 0};
  for (size_t i = 0; i < corpus->count; i++) read_trace(traces, corpus, i, &tuples, count);
  const struct tuple **order = checked_calloc(tuples.count + 1, sizeof(const struct tuple *));
  for (size_t i = 0, used = 0; i < tuples.capacity; i++)
    if (tuples.slots[i].inputs) order[used++] = &tuples.slots[i];
  qsort(order, tuples.count, sizeof(const struct tuple *), by_rarity);
  for (const struct tuple **tuple = order; *tuple; tuple++) {
    if ((*tuple)->is_covered) continue;
    corpus->items[(*tuple)->best].is_chosen = true;
    read_trace(traces, corpus, (*tuple)->best, &tuples, mark_covered);
  }
  pass_choices_to_namesakes(corpus);
  free(order);
  free(tuples.slots);
  return tuples.count;
}
