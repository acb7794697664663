# make install, make uninstall and make deb.

VERSION := 0.1.0
PREFIX ?= /usr/local
# In the environment, a path may hold any character.
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export DESTDIR := $(DESTDIR)

.PHONY: install uninstall deb
install: all
	@$(RUN_MODULE) make.install install

uninstall:
	@$(RUN_MODULE) make.install uninstall

deb: all
	@$(RUN_MODULE) make.deb $(VERSION) $(LLVM_VERSION)
