#include "stubs.h"

#include <Zydis/Zydis.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/bytes.h"
#include "sites.h"

enum { LONGEST_PATH = 24 };

struct stub {
  struct site site;
  size_t used;
  bool failed;
};

static bool decode(const struct function *function, uint64_t address,
                   ZydisDecodedInstruction *instruction) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  uint64_t offset = address - function->address;
  return offset < function->bytes &&
         ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, function->code + offset,
                                                    function->bytes - offset, instruction));
}

static void emit(struct stub *stub, const void *code, size_t bytes) {
  stub->failed |= bytes > sizeof stub->site.stub - stub->used;
  if (stub->failed) return;
  memcpy(stub->site.stub + stub->used, code, bytes);
  stub->used += bytes;
}

static void put_distance(struct stub *stub, uint8_t *field, int64_t from, int64_t to) {
  int32_t distance = (int32_t)(to - from);
  stub->failed |= distance != to - from;
  memcpy(field, &distance, sizeof distance);
}

// Emits an instruction whose 32-bit field at `field_offset` must lead to `target`.
static void emit_relative(struct stub *stub, const void *code, size_t bytes, size_t field_offset,
                          int64_t target) {
  uint8_t *start = stub->site.stub + stub->used;
  emit(stub, code, bytes);
  if (stub->failed) return;
  int64_t next = site_slot_address(stub->site.slot) + (int64_t)stub->used;
  put_distance(stub, start + field_offset, next, target);
}

static void emit_gate_entry(struct stub *stub, uint64_t return_address) {
  static const uint8_t load_rcx[7] = {0x48, 0x8d, 0x0d}, jump_through_memory[6] = {0xff, 0x25};
  emit_relative(stub, load_rcx, sizeof load_rcx, 3, (int64_t)return_address);
  emit_relative(stub, jump_through_memory, sizeof jump_through_memory, 2, site_slot_address(0));
}

static bool is_plain_branch(const ZydisDecodedInstruction *instruction) {
  unsigned family = instruction->opcode & 0xf0;
  return instruction->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT ? family == 0x70 : family == 0x80;
}

// Repeats one instruction in the stub, and returns the address of the next on the path.
static uint64_t emit_copy(struct stub *stub, const ZydisDecodedInstruction *instruction,
                          const uint8_t *code, uint64_t next) {
  int64_t branch_target = (int64_t)next + instruction->raw.imm[0].value.s;
  switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_UNCOND_BR:
      stub->failed |= !instruction->raw.imm[0].is_relative;
      return branch_target;
    case ZYDIS_CATEGORY_COND_BR: {
      const uint8_t branch[6] = {0x0f, 0x80 | (instruction->opcode & 0x0f)};
      stub->failed |= !is_plain_branch(instruction);
      emit_relative(stub, branch, sizeof branch, 2, branch_target);
      return next;
    }
    case ZYDIS_CATEGORY_CALL:
    case ZYDIS_CATEGORY_RET:
    case ZYDIS_CATEGORY_INTERRUPT:
    case ZYDIS_CATEGORY_SYSTEM: stub->failed = true; return next;
    default:
      if (instruction->attributes & ZYDIS_ATTRIB_IS_RELATIVE) {
        emit_relative(stub, code, instruction->length, instruction->raw.disp.offset,
                      (int64_t)next + instruction->raw.disp.value);
      } else {
        emit(stub, code, instruction->length);
      }
      return next;
  }
}

// Follows the path from the site's address. A later instruction with room for a jump is the better
// place for the patch, so it ends the attempt.
static bool emit_path(struct stub *stub, const struct function *function) {
  uint64_t address = stub->site.address;
  for (int step = 0; step < LONGEST_PATH && !stub->failed; step++) {
    ZydisDecodedInstruction instruction;
    if (!decode(function, address, &instruction)) return false;
    if (step > 0 && instruction.length >= SITE_JUMP_BYTES) return false;
    uint64_t next = address + instruction.length;
    if (instruction.mnemonic == ZYDIS_MNEMONIC_SYSCALL) {
      emit_gate_entry(stub, next);
      return !stub->failed;
    }
    address = emit_copy(stub, &instruction, function->code + (address - function->address), next);
  }
  return false;
}

// Unwinders recognise a signal frame by these very bytes.
static bool is_signal_return(const struct function *function) {
  static const uint8_t code[] = {0x48, 0xc7, 0xc0, SYS_rt_sigreturn, 0, 0, 0, 0x0f, 0x05};
  return memmem(function->code, function->bytes, code, sizeof code) != NULL;
}

// Data inside a function rarely decodes as instructions that end exactly with it.
static bool is_all_code(const struct function *function) {
  ZydisDecodedInstruction instruction;
  uint64_t address = function->address;
  while (decode(function, address, &instruction)) address += instruction.length;
  return address == function->address + function->bytes;
}

static void write_site(const struct function *function, uint64_t address,
                       struct stub_output *output) {
  struct stub stub = {.site = {.module = output->module,
                               .slot = output->next_slot,
                               .function = function->address,
                               .function_bytes = function->bytes,
                               .address = address,
                               .jump = {0xe9}}};
  put_distance(&stub, stub.site.jump + 1, (int64_t)address + SITE_JUMP_BYTES,
               site_slot_address(stub.site.slot));
  if (!emit_path(&stub, function)) return;
  stub.site.function_hash = bytes_hash(function->code, function->bytes);
  if (fwrite(&stub.site, sizeof stub.site, 1, output->stream) == 1) output->next_slot++;
}

void stubs_write(const struct function *function, struct stub_output *output) {
  if (!memmem(function->code, function->bytes, "\x0f\x05", 2)) return;
  if (is_signal_return(function) || !is_all_code(function)) return;
  ZydisDecodedInstruction instruction;
  for (uint64_t address = function->address;
       output->next_slot < SITE_SLOTS && decode(function, address, &instruction);
       address += instruction.length)
    if (instruction.length >= SITE_JUMP_BYTES) write_site(function, address, output);
}
