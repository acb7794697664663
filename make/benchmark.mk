# The demo and the benchmarks. `make bench ARGS=--help` lists the options.

RUN_MODULE = BUILD=$(BUILD) PYTHONPATH=utils/python $(PYTHON) -m

.PHONY: demo bench
demo: all
	@$(RUN_MODULE) benchmark.demo

bench: all
	@$(RUN_MODULE) benchmark $(if $(filter-out 0,$(QUICK)),--quick) $(ARGS)
