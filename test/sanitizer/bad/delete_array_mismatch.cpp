// alloc-dealloc-mismatch: delete of a block from new[].

int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  int *volatile p = new int[3];
  if (bad)
    delete p;
  else
    delete[] p;
  return 0;
}
