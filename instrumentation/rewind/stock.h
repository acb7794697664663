// What the target's executable exports. Each symbol is null where it does not.
#pragma once

#include <stdint.h>

#define STOCK_SYMBOL __attribute__((weak, visibility("default")))

// AFL++'s own runtime.
extern STOCK_SYMBOL int __afl_sharedmem_fuzzing;
extern STOCK_SYMBOL uint32_t __afl_already_initialized_forkserver;
extern STOCK_SYMBOL uint32_t __afl_final_loc;
extern STOCK_SYMBOL uint32_t *__afl_fuzz_len;
STOCK_SYMBOL int __afl_persistent_loop(unsigned iterations);

// Marks of the sanitizers.
STOCK_SYMBOL void __asan_init(void);
STOCK_SYMBOL void __msan_init(void);
STOCK_SYMBOL void __tsan_init(void);
STOCK_SYMBOL void __lsan_init(void);
STOCK_SYMBOL int __interceptor_fork(void);
