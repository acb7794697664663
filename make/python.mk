# Commands written in Python. A module.mk adds the folder of its package to PYTHON_COMMANDS; the
# package is copied below $(LIB)/python, and gets a launcher named after it, with dashes.

# Debian's, since another python3 on PATH would not see the packages that `make deps` installs.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
# Runs a module of the checkout. Under sudo, it must leave no files there.
RUN_MODULE = BUILD=$(BUILD) PYTHONPATH=utils/python $(PYTHON) -B -m

define python_package
OUTPUTS += $(patsubst $(dir $(1))%,$(LIB)/python/%,$(wildcard $(1)/*.py))
$(LIB)/python/$(notdir $(1))/%.py: $(1)/%.py
	@install -D -m 644 $$< $$@
endef
$(foreach package,utils/python/afl_rewind $(PYTHON_COMMANDS),$(eval $(call python_package,$(package))))

PYTHON_LAUNCHERS := $(addprefix $(BIN)/,$(subst _,-,$(notdir $(PYTHON_COMMANDS))))
OUTPUTS += $(PYTHON_LAUNCHERS)
$(PYTHON_LAUNCHERS): utils/python/launcher.py
	install -D -m 755 $< $@
