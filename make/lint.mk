# `make lint` checks everything, `make lint FILES='src/cc test/cc'` only those files and folders.
# `make format` rewrites them instead.

FILES ?= $(filter-out build/ $(BUILD)/,$(wildcard */))
sources = $(sort $(filter $(1),$(shell find $(FILES) -type f)))
C_SOURCES = $(call sources,%.c %.cc %.cpp)
C_HEADERS = $(call sources,%.h %.inc)
PYTHON_SOURCES = $(call sources,%.py)
TYPED_SOURCES = $(filter-out test/%,$(PYTHON_SOURCES))

# $(call on,FILES,COMMAND): the command with these files as arguments, if there are any.
on = $(if $(strip $(1)),@echo '$(2): $(words $(1)) files' && $(2) $(1))

VENV := $(BUILD)/venv
$(VENV)/ready: make/lint-requirements.txt
	$(PYTHON) -m venv --clear $(VENV)
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

.PHONY: lint lint-format lint-python lint-tidy format
lint: lint-format lint-python lint-tidy

lint-format:
	$(call on,$(C_SOURCES) $(C_HEADERS),clang-format-$(LLVM_VERSION) --dry-run --Werror)

lint-python: $(VENV)/ready
	$(call on,$(PYTHON_SOURCES),$(VENV)/bin/ruff format --check --quiet)
	$(call on,$(PYTHON_SOURCES),$(VENV)/bin/ruff check --quiet)
	$(call on,$(TYPED_SOURCES),$(VENV)/bin/python -m mypy)

# Generated headers must exist, hence the build.
lint-tidy: all
	$(call on,$(C_SOURCES),$(PYTHON) make/tidy.py $(LLVM_VERSION) $(BUILD))

format: $(VENV)/ready
	$(call on,$(C_SOURCES) $(C_HEADERS),clang-format-$(LLVM_VERSION) -i)
	$(call on,$(PYTHON_SOURCES),$(VENV)/bin/ruff check --quiet --fix-only --select I)
	$(call on,$(PYTHON_SOURCES),$(VENV)/bin/ruff format --quiet)
