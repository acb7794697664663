// The processor's state at the snapshot: target_frame, the bases of FS and GS, and the floating-point and vector registers
// with their control words.
#pragma once

// Returns NULL, or why they cannot be saved.
const char *registers_save(void);
void registers_restore(void);
