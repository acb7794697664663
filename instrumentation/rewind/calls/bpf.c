#include "rewind/calls/bpf.h"

static bool is_sound_arithmetic(struct sock_filter step) {
  bool is_constant = BPF_SRC(step.code) == BPF_K;
  switch (BPF_OP(step.code)) {
    case BPF_ADD:
    case BPF_SUB:
    case BPF_MUL:
    case BPF_AND:
    case BPF_OR:
    case BPF_XOR: return true;
    case BPF_DIV: return !is_constant || step.k != 0;
    case BPF_LSH:
    case BPF_RSH: return !is_constant || step.k < 32;
    default: return step.code == (BPF_ALU | BPF_NEG);
  }
}

static bool is_sound_jump(struct sock_filter step, size_t following) {
  if (step.code == (BPF_JMP | BPF_JA)) return step.k < following;
  return BPF_OP(step.code) >= BPF_JEQ && BPF_OP(step.code) <= BPF_JSET && step.jt < following &&
         step.jf < following;
}

// `stored` has a bit for each word of scratch memory that an earlier step writes.
static bool is_sound_step(struct sock_filter step, size_t following, unsigned *stored) {
  if (step.code > UINT8_MAX) return false;
  if (BPF_CLASS(step.code) == BPF_ALU) return is_sound_arithmetic(step);
  if (BPF_CLASS(step.code) == BPF_JMP) return is_sound_jump(step, following);
  switch (step.code) {
    case BPF_LD | BPF_W | BPF_ABS: return step.k < sizeof(struct seccomp_data) && step.k % 4 == 0;
    case BPF_ST:
    case BPF_STX: *stored |= 1U << step.k % BPF_MEMWORDS; return step.k < BPF_MEMWORDS;
    case BPF_LD | BPF_MEM:
    case BPF_LDX | BPF_MEM: return step.k < BPF_MEMWORDS && *stored >> step.k & 1;
    case BPF_LD | BPF_IMM:
    case BPF_LDX | BPF_IMM:
    case BPF_LD | BPF_LEN:
    case BPF_LDX | BPF_LEN:
    case BPF_MISC | BPF_TAX:
    case BPF_MISC | BPF_TXA:
    case BPF_RET | BPF_K:
    case BPF_RET | BPF_A: return true;
    default: return false;
  }
}

bool bpf_is_sound(const struct sock_filter *steps, size_t count) {
  unsigned stored = 0;
  for (size_t i = 0; i < count; i++)
    if (!is_sound_step(steps[i], count - i - 1, &stored)) return false;
  return BPF_CLASS(steps[count - 1].code) == BPF_RET;
}

static uint32_t calculate(unsigned operation, uint32_t left, uint32_t right) {
  switch (operation) {
    case BPF_ADD: return left + right;
    case BPF_SUB: return left - right;
    case BPF_MUL: return left * right;
    case BPF_DIV: return left / right;
    case BPF_AND: return left & right;
    case BPF_OR: return left | right;
    case BPF_XOR: return left ^ right;
    case BPF_LSH: return left << right % 32;
    case BPF_RSH: return left >> right % 32;
    default: return -left;
  }
}

static uint32_t jump_distance(const struct sock_filter *step, uint32_t left, uint32_t right) {
  switch (BPF_OP(step->code)) {
    case BPF_JEQ: return left == right ? step->jt : step->jf;
    case BPF_JGT: return left > right ? step->jt : step->jf;
    case BPF_JGE: return left >= right ? step->jt : step->jf;
    case BPF_JSET: return left & right ? step->jt : step->jf;
    default: return step->k;
  }
}

static uint32_t load(const struct sock_filter *step, const struct seccomp_data *data,
                     const uint32_t *scratch) {
  uint32_t word;
  switch (BPF_MODE(step->code)) {
    case BPF_ABS: __builtin_memcpy(&word, (const char *)data + step->k, sizeof word); return word;
    case BPF_MEM: return scratch[step->k];
    case BPF_LEN: return sizeof *data;
    default: return step->k;
  }
}

uint32_t bpf_run(const struct sock_filter *steps, const struct seccomp_data *data) {
  uint32_t a = 0, x = 0, scratch[BPF_MEMWORDS] = {0};
  for (const struct sock_filter *step = steps;; step++) {
    uint32_t operand = BPF_SRC(step->code) == BPF_X ? x : step->k;
    switch (BPF_CLASS(step->code)) {
      case BPF_LD: a = load(step, data, scratch); break;
      case BPF_LDX: x = load(step, data, scratch); break;
      case BPF_ST: scratch[step->k] = a; break;
      case BPF_STX: scratch[step->k] = x; break;
      case BPF_ALU:
        if (BPF_OP(step->code) == BPF_DIV && !operand) return 0;
        a = calculate(BPF_OP(step->code), a, operand);
        break;
      case BPF_JMP: step += jump_distance(step, a, operand); break;
      case BPF_MISC: a = x = BPF_MISCOP(step->code) == BPF_TAX ? a : x; break;
      default: return BPF_RVAL(step->code) == BPF_A ? a : step->k;
    }
  }
}
