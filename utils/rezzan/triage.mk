PYTHON_COMMANDS += utils/rezzan/rezzan_triage
