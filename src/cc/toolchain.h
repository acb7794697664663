// A pass plugin works only in the LLVM release that it was built for; any other fails obscurely or
// crashes. These checks end the command with advice instead.
#pragma once

// Asks the engine's afl-cc at `path`, which answers without starting a compiler.
void toolchain_check_engine(const char *path);

// Checks the compiler that the environment `variable` names, if it is set.
void toolchain_check_override(const char *variable);
