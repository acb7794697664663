#include <string>

void delete_array(std::string *array) { delete[] array; }
