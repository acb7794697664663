# The demo and the benchmarks. `make bench ARGS=--help` lists the options.

.PHONY: demo bench
demo: all
	@$(RUN_MODULE) benchmark.demo

bench: all
	@$(RUN_MODULE) benchmark $(if $(filter-out 0,$(QUICK)),--quick) $(ARGS)
