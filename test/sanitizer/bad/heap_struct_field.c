// heap-buffer-overflow: a record with pointers gets too little room.
#include <stdlib.h>

struct node {
  void *next;
  int count;
  short tag;
};
int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  volatile struct node *n = malloc(14 - bad);
  n->next = 0;
  n->count = 1;
  n->tag = 2;
  return 0;
}
