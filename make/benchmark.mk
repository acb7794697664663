# The demo and the benchmarks. `make bench ARGS=--help` lists the options.

# The demo is a newcomer's first command, so it builds on every core unless -j says otherwise.
ifeq ($(filter-out deps,$(MAKECMDGOALS)),demo)
MAKEFLAGS += -j$(shell nproc)
endif

.PHONY: demo bench
demo: all
	@$(RUN_MODULE) benchmark.demo

bench: all
	@$(RUN_MODULE) benchmark $(if $(filter-out 0,$(QUICK)),--quick) $(ARGS)
