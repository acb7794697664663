// dynamic-stack-buffer-overflow: the last wide character is never written.
#include <wchar.h>

static volatile long sink;
int main(int argc, char **argv) {
  volatile size_t count = 100;
  wchar_t *volatile text = __builtin_alloca(count * sizeof(wchar_t));
  wmemset(text, L'a', count - 1);
  if (argc > 1) text[count - 1] = L'\0';
  sink = wcslen(text);
  return 0;
}
