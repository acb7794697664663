// The report of a fatal signal.

#include "base/bytes.h"
#include "rezzan/incident.h"
#include "rezzan/printer.h"
#include "rezzan/report.h"
#include "rezzan/thread.h"
#include "rezzan_abi.h"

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
    case SIGTRAP: return "TRAP";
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
               access_name(faulting_access(registers)));
  if ((uintptr_t)info->si_addr < PAGE_BYTES)
    printer_text("Hint: address points to the zero page.\n");
}

void report_signal(const siginfo_t *info, const ucontext_t *context) {
  const greg_t *registers = context->uc_mcontext.gregs;
  // The handler stays installed while it runs, and taking the trace can fault.
  static __thread bool is_reporting __attribute__((tls_model("initial-exec")));
  bool is_first = !is_reporting;
  is_reporting = true;
  thread_refresh();
  bool is_fault = info->si_code > 0;  // Not sent by a process.
  bool is_access = is_fault && (info->si_signo == SIGSEGV || info->si_signo == SIGBUS);
  uintptr_t address = is_fault ? (uintptr_t)info->si_addr : 0;
  struct object object = {.error = signal_error(info, registers[REG_RSP])};
  if (is_first && info->si_signo == SIGSEGV && heap_is_sealed(address))
    object = object_around(address);
  struct incident incident = {.error = object.error,
                              .address = address,
                              .type = is_access ? faulting_access(registers) : ACCESS_READ,
                              .is_fatal = true,
                              .bp = registers[REG_RBP],
                              .sp = registers[REG_RSP],
                              .trace = {.count = 1, .frames = {registers[REG_RIP] + 1}}};
  if (is_first) take_interrupted_trace(&incident.trace, registers);
  incident_begin(&incident);
  printer_text("%s on %saddress %p (pc %p bp %p sp %p %s)\n", object.error,
               object.place == OBJECT_UNKNOWN ? "unknown " : "", (void *)address,
               (void *)registers[REG_RIP], (void *)incident.bp, (void *)incident.sp,
               printer_own_thread());
  if (is_access) print_fault_cause(info, registers);
  printer_trace(&incident.trace);
  printer_object(address, &object);
  incident_end(&incident);
  __builtin_trap();
}
