// Code without the sanitizer reads an array's cookie by itself.
// plain: support/delete_array.cpp
#include <string>

void delete_array(std::string *array);

int main() { delete_array(new std::string[3]); }
