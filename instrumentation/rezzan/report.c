#include "rezzan/report.h"

#include "base/bytes.h"
#include "base/text.h"
#include "rezzan/printer.h"
#include "rezzan/thread.h"
#include "rezzan_abi.h"

static const char *name_of(enum access_type type) {
  return type == ACCESS_WRITE ? "WRITE" : "READ";
}

// The frame pointer and stack pointer are the runtime's, close to the program's.
static void print_registers(const struct trace *trace) {
  void *frame = __builtin_frame_address(0);
  printer_text("pc %p bp %p sp %p", (void *)(trace->count ? trace->frames[0] - 1 : 0), frame,
               (void *)trace);
}

_Noreturn static void report_range(uintptr_t address, size_t bytes, uintptr_t forbidden,
                                   enum access_type type, enum printer_entry entry) {
  printer_begin();
  struct object object = object_hit_at(forbidden);
  struct trace trace;
  printer_take_trace(&trace, entry);
  printer_text("%s on address %p at ", object.error, (void *)forbidden);
  print_registers(&trace);
  printer_text("\n%s of size %zu at %p thread T%u\n", name_of(type), bytes, (void *)address,
               thread.number);
  printer_trace(&trace);
  printer_object(forbidden, &object);
  printer_end(object.error, &trace);
}

void report_own_access(uintptr_t address, size_t bytes, uintptr_t forbidden,
                       enum access_type type) {
  report_range(address, bytes, forbidden, type, WITHOUT_ENTRY);
}

void report_access(const void *address, size_t bytes, size_t room, enum access_type type) {
  report_range((uintptr_t)address, bytes, (uintptr_t)address + room, type, WITH_ENTRY);
}

// Ends the report of a call that got bad arguments. Pointers that are 0 are not described.
_Noreturn static void end_call(const char *error, uintptr_t first, uintptr_t second) {
  struct object objects[] = {object_around(first), object_around(second)};
  struct trace trace;
  printer_take_trace(&trace, WITH_ENTRY);
  printer_trace(&trace);
  printer_object(first, &objects[0]);
  printer_object(second, &objects[1]);
  printer_end(error, &trace);
}

void report_overlap(const char *function, const void *to, size_t to_bytes, const void *from,
                    size_t from_bytes) {
  char error[64];
  text_format(error, sizeof error, "%s-param-overlap", function);
  printer_begin();
  printer_text("%s: memory ranges [%p,%p) and [%p, %p) overlap\n", error, to,
               (const void *)((const char *)to + to_bytes), from,
               (const void *)((const char *)from + from_bytes));
  end_call(error, (uintptr_t)to, (uintptr_t)from);
}

void report_negative_size(uintptr_t address, size_t bytes) {
  printer_begin();
  printer_text("negative-size-param: (size=%ld)\n", (long)bytes);
  end_call("negative-size-param", address, 0);
}

void report_bad_free(uintptr_t address) {
  printer_begin();
  struct heap_block block;
  if (heap_block_at(address, &block)) {
    printer_text("attempting double-free on %p in thread T%u:\n", (void *)address, thread.number);
    end_call("double-free", address, 0);
  }
  printer_text("attempting free on address which was not malloc()-ed: %p in thread T%u\n",
               (void *)address, thread.number);
  end_call("bad-free", address, 0);
}

void report_mismatched_free(uintptr_t block, enum heap_family allocated, enum heap_family freed) {
  static const char *const allocators[] = {"malloc", "operator new", "operator new []", "?"};
  static const char *const releasers[] = {"free", "operator delete", "operator delete []"};
  printer_begin();
  printer_text("alloc-dealloc-mismatch (%s vs %s) on %p\n", allocators[allocated], releasers[freed],
               (void *)block);
  end_call("alloc-dealloc-mismatch", block, 0);
}

void report_mismatched_size(uintptr_t block, size_t allocated, size_t deleted) {
  printer_begin();
  printer_text(
      "new-delete-type-mismatch on %p in thread T%u:\n"
      "  size of the allocated type:   %zu bytes;\n"
      "  size of the deallocated type: %zu bytes.\n",
      (void *)block, thread.number, allocated, deleted);
  end_call("new-delete-type-mismatch", block, 0);
}

void report_bad_usable_size(uintptr_t address) {
  printer_begin();
  printer_text("malloc_usable_size of %p, which is no live block\n", (void *)address);
  end_call("bad-malloc_usable_size", address, 0);
}

void report_failed_allocation(size_t bytes) {
  size_t limit =
      options.max_allocation_size_mb ? (size_t)options.max_allocation_size_mb << 20 : 1UL << 40;
  const char *error = bytes > limit ? "allocation-size-too-big" : "out-of-memory";
  printer_begin();
  printer_text("%s: cannot allocate 0x%zx bytes in thread T%u\n", error, bytes, thread.number);
  end_call(error, 0, 0);
}

// The interrupted stack. Its first address is one past the instruction, like a return address.
static void take_interrupted_trace(struct trace *trace, const greg_t *registers) {
  uintptr_t pc = registers[REG_RIP], sp = registers[REG_RSP], frame = registers[REG_RBP];
  // The unwinder would fault on the target of a wild call.
  bool is_wild = !memory_is_readable(pc);
  trace->count = 0;
  if (!is_wild && !options.fast_unwind_on_fatal) trace_unwind(trace);
  size_t skipped = 0;
  while (skipped < trace->count && trace->frames[skipped] != pc) skipped++;
  trace->count -= skipped;
  bytes_copy(trace->frames, trace->frames + skipped, trace->count * sizeof pc);
  trace->frames[0] = pc + 1;
  if (trace->count > 1) return;
  trace->count = 1;
  if (is_wild && memory_is_readable(sp)) trace->frames[trace->count++] = *(const uintptr_t *)sp;
  if (frame >= sp && frame % REZZAN_WORD == 0 && memory_is_readable(frame) &&
      memory_is_readable(frame + REZZAN_WORD) && thread_stack_of(frame).end)
    trace_follow(trace, frame, TRACE_MAX_FRAMES);
}

static enum access_type faulting_access(const greg_t *registers) {
  enum { PAGE_FAULT_WRITE = 2 };
  const uint8_t *instruction = (const uint8_t *)registers[REG_RIP];
  bool is_touch = memory_is_readable((uintptr_t)instruction) && *instruction == REZZAN_TOUCH_PREFIX;
  return is_touch || (registers[REG_ERR] & PAGE_FAULT_WRITE) ? ACCESS_WRITE : ACCESS_READ;
}

static const char *signal_error(const siginfo_t *info, uintptr_t sp) {
  // A push or a new frame faults near the stack pointer.
  const struct range near_stack = {sp - PAGE_BYTES, sp + 16 * PAGE_BYTES};
  uintptr_t address = (uintptr_t)info->si_addr;
  switch (info->si_signo) {
    case SIGBUS: return "BUS";
    case SIGFPE: return "FPE";
    case SIGILL: return "ILL";
    case SIGABRT: return "ABRT";
    default: break;
  }
  bool is_past_top = range_has(thread.stack, sp) && address >= thread.stack.end;
  return range_has(near_stack, address) && !is_past_top ? "stack-overflow" : "SEGV";
}

static void print_fault_cause(const siginfo_t *info, const greg_t *registers) {
  if (info->si_code == SI_KERNEL) {
    printer_text(
        "The address is not known: the pointer is not canonical, or not aligned as required.\n");
    return;
  }
  printer_text("The signal is caused by a %s memory access.\n",
               name_of(faulting_access(registers)));
  if ((uintptr_t)info->si_addr < PAGE_BYTES)
    printer_text("Hint: address points to the zero page.\n");
}

void report_signal(const siginfo_t *info, const ucontext_t *context) {
  const greg_t *registers = context->uc_mcontext.gregs;
  printer_begin();
  bool is_fault = info->si_code > 0;  // Not sent by a process.
  uintptr_t address = is_fault ? (uintptr_t)info->si_addr : 0;
  struct object object = {.error = signal_error(info, registers[REG_RSP])};
  if (info->si_signo == SIGSEGV && heap_is_sealed(address)) object = object_around(address);
  struct trace trace;
  take_interrupted_trace(&trace, registers);
  printer_text("%s on %saddress %p (pc %p bp %p sp %p T%u)\n", object.error,
               object.place == OBJECT_UNKNOWN ? "unknown " : "", (void *)address,
               (void *)registers[REG_RIP], (void *)registers[REG_RBP], (void *)registers[REG_RSP],
               thread.number);
  if (is_fault && (info->si_signo == SIGSEGV || info->si_signo == SIGBUS))
    print_fault_cause(info, registers);
  printer_trace(&trace);
  printer_object(address, &object);
  printer_end(object.error, &trace);
}
