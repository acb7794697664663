// How far the address of an access can be trusted to be aligned.
//
// The alignment that an access declares is not enough: parsers cast byte pointers to wider types
// wherever they point, and x86 lets them.
#pragma once

#include "accesses.h"

namespace rezzan {

// Attaches what the front end's types say about an access, before the optimizer erases them. The
// optimizer drops the note from any access that it merges or rewrites.
void noteAlignment(llvm::Instruction &instruction);

// The access's address modulo the word, if that is known.
std::optional<unsigned> placeInWord(const Access &access);

bool staysInOneWord(const Access &access);

}  // namespace rezzan
