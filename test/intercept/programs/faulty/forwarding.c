// Defines strcpy, and passes it on as a program that is set up for ASan does.

#include <stdio.h>
#include <stdlib.h>

char *__interceptor_strcpy(char *, const char *);
char *__interceptor_strerror(int);
double __interceptor_remquo(double, double, int *);

static const char *caller = "libc's";

char *strcpy(char *to, const char *from) {
  caller = "own";
  return __interceptor_strcpy(to, from);
}

int main(int argc, char **argv) {
  int quotient;
  char *name = strcpy(malloc(8 - argc), "strcpy");
  printf("%s %s, %s, %g\n", caller, name, __interceptor_strerror(0),
         __interceptor_remquo(7, 3, &quotient));
}
