PYTHON_COMMANDS += utils/profile/afl_profile
