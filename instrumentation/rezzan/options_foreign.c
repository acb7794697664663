#include "rezzan/options_foreign.h"

#include "rezzan/pattern.h"

// Each name ends in a space. An array of pointers would need relocating in every process.
static const char with_any_value[] =
    "allocator_release_to_os_interval_ms allow_addr2line can_use_proc_maps_statm "
    "clear_shadow_mmap_threshold color compress_stack_depot coverage_dir debug decorate_proc_maps "
    "detect_deadlocks disable_core disable_coredump dump_instruction_bytes dump_registers "
    "fast_unwind_on_check free_fill_byte full_address_space handle_ioctl intercept_tls_get_addr "
    "legacy_pthread_cond log_pointers log_threads max_free_fill_size max_redzone "
    "max_uar_stack_size_log min_uar_stack_size_log no_huge_pages_for_shadow print_cmdline "
    "print_full_thread_history print_legend print_module_map print_scariness print_stats "
    "protect_shadow_gap resolution sancov_path sleep_after_init strip_env "
    "symbolize_vs_style thread_local_quarantine_size_kb uar_noreserve unmap_shadow_on_exit "
    "use_madv_dontdump verbosity verify_asan_link_order windows_hook_rtl_allocators ";
static const char when_off[] =
    "atexit check_initialization_order coverage detect_invalid_pointer_pairs detect_odr_violation "
    "detect_write_exec hard_rss_limit_mb heap_profile html_cov_report log_to_syslog mmap_limit_mb "
    "soft_rss_limit_mb start_deactivated strict_init_order use_poisoned ";
static const char when_on[] = "poison_heap poison_partial use_ld_allocations ";

bool options_is_harmless(const char *name, const char *value) {
  return list_has(with_any_value, name) ||
         list_has(list_has("0 no false ", value) ? when_off : when_on, name);
}
