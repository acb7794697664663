// What the target's executable exports. Each symbol is null where it does not.
#pragma once

#include <stdint.h>

#define STOCK_SYMBOL __attribute__((weak, visibility("default")))

// AFL++'s own runtime.
extern STOCK_SYMBOL uint32_t __afl_final_loc;
extern STOCK_SYMBOL uint32_t *__afl_fuzz_len;

// Marks of the sanitizers.
STOCK_SYMBOL void __asan_init(void);
STOCK_SYMBOL void __msan_init(void);
STOCK_SYMBOL void __tsan_init(void);
STOCK_SYMBOL void __lsan_init(void);

// Tells ReZZan that filling memory is cheaper here than a system call.
extern STOCK_SYMBOL char __rezzan_is_rewound;
