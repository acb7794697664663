PYTHON_COMMANDS += utils/run/afl_run
