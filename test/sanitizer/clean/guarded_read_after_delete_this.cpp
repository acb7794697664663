// A member is read only if the object survived a call. The optimizer must not read it regardless.
#define NOINLINE __attribute__((noinline))

struct Parser {
  int remaining, position = 0;
  NOINLINE bool advance() {  // destroys the parser at the end of its input
    position++;
    if (--remaining > 0) return true;
    delete this;
    return false;
  }
  NOINLINE int next() { return advance() ? position : -1; }
};

int main(int argc, char **argv) {
  Parser *volatile parser = new Parser{argc + 2};
  int steps = 0;
  while (parser->next() >= 0) steps++;
  return steps != argc + 1;
}
