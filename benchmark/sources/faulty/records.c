// Reads lines of the form KEY=VALUE. It has four memory errors, none of which crashes by itself.
//
// Usage: records BUG FILE, where BUG names the one error that is switched on.

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *bug;
static int levels[10];
static char *name;

static int planted(const char *which) { return strcmp(bug, which) == 0; }

// Forgets the room for the terminator, but only when the value is quoted.
static void set_name(const char *value) {
  size_t length = strlen(value);
  int quoted = value[0] == '"' || value[0] == '\'';
  free(name);
  name = malloc(length + !(quoted && planted("heap-overflow")));
  for (size_t i = 0; i < length; i++) name[i] = value[i];
  name[length] = '\0';
}

// An escaped character takes two bytes, and only one is checked for.
static void print_note(const char *value) {
  _Alignas(16) char text[13];  // So that padding follows it.
  size_t limit = sizeof text - (planted("stack-overflow") ? 0 : 1), used = 0;
  for (; *value && used < limit; value++) {
    if (strchr("\\\"\t\r", *value)) text[used++] = '\\';
    text[used++] = *value;
  }
  fwrite(text, 1, used < limit ? used : limit, stdout);
}

// Takes the character after '9' for a digit.
static void count_level(const char *value) {
  if (value[0] != '#') return;
  unsigned level = value[1] - '0';
  if (level < 10u + planted("global-overflow")) printf("%d\n", levels[level]++);
}

// Uses the name after dropping it.
static void drop_name(const char *value) {
  if (!isdigit((unsigned char)value[0]) || !name) return;
  free(name);
  if (planted("use-after-free")) putchar(name[0]);
  name = NULL;
}

int main(int argc, char **argv) {
  FILE *file = argc == 3 ? fopen(argv[2], "r") : NULL;
  if (!file) return 2;
  bug = argv[1];
  char line[80];
  while (fgets(line, sizeof line, file)) {
    line[strcspn(line, "\n")] = '\0';
    char *value = strchr(line, '=');
    if (!value) continue;
    *value++ = '\0';
    if (strcmp(line, "name") == 0) set_name(value);
    if (strcmp(line, "note") == 0) print_note(value);
    if (line[0] == 'l') count_level(value);
    if (line[0] == 'd') drop_name(value);
  }
  free(name);
  return fclose(file);
}
