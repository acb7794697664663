# `make deps`, alone or in front of other goals.
#
# Those goals need the packages before any of their recipes start, also with -j, and the makefiles
# need them when they are read. So the installation is the recipe of an included file: make runs it
# first, then starts again.

.PHONY: deps
deps:
	@:

DRY_RUN := $(findstring n,$(firstword -$(MAKEFLAGS)))
ifeq ($(filter deps,$(MAKECMDGOALS))$(MAKE_RESTARTS)$(DRY_RUN),deps)
include $(OBJ)/deps.stamp
$(OBJ)/deps.stamp: FORCE
	@make/install-packages make/packages.txt $(LLVM_VERSION)
	@$(if $(filter test-long,$(MAKECMDGOALS)),make/install-packages make/packages-long.txt $(LLVM_VERSION))
	@mkdir -p $(@D) && touch $@
endif

.PHONY: FORCE
FORCE:
