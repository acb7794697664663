PYTHON_COMMANDS += utils/coverage/afl_coverage
