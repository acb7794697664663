#include "rezzan/output.h"

void output_before_closing(int descriptor) { (void)descriptor; }
