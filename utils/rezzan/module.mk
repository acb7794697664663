# The sanitizer without a fuzzer. Each tool has a makefile of its own here.
include $(filter-out %/module.mk,$(wildcard utils/rezzan/*.mk))
