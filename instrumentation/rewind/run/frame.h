// The target's registers while it is in the gate. Shared by C and assembly.
// The order is the kernel's, so that a signal context copies straight to and from it.
#pragma once

#define FRAME_r8 0
#define FRAME_r9 8
#define FRAME_r10 16
#define FRAME_r11 24
#define FRAME_r12 32
#define FRAME_r13 40
#define FRAME_r14 48
#define FRAME_r15 56
#define FRAME_rdi 64
#define FRAME_rsi 72
#define FRAME_rbp 80
#define FRAME_rbx 88
#define FRAME_rdx 96
#define FRAME_rax 104
#define FRAME_rcx 112
#define FRAME_rsp 120
#define FRAME_rip 128
#define FRAME_flags 136

#ifndef __ASSEMBLER__
#include <ucontext.h>

struct frame {
  long r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp, rip, flags;
};

extern __attribute__((visibility("hidden"))) struct frame target_frame;

_Static_assert(sizeof(struct frame) == (REG_EFL + 1) * sizeof(greg_t), "not the kernel's layout");
_Static_assert(FRAME_flags == REG_EFL * sizeof(greg_t), "not the kernel's layout");
#endif
