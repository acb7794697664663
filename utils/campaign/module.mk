PYTHON_COMMANDS += utils/campaign/afl_campaign
