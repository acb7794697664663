// new-delete-type-mismatch: delete through a base without a virtual destructor.
// flags: -fsized-deallocation

struct Base {
  int a;
};
struct Derived : Base {
  int b;
};
int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  Derived *volatile p = new Derived;
  if (bad)
    delete static_cast<Base *>(p);
  else
    delete p;
  return 0;
}
