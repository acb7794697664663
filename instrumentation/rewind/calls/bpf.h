// Classic BPF, as far as seccomp allows it.
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Whether the kernel is sure to accept the program, which then ends and stays within its data.
bool bpf_is_sound(const struct sock_filter *steps, size_t count);

uint32_t bpf_run(const struct sock_filter *steps, const struct seccomp_data *data);
