# The test suites. Choose tests with TESTS, as in `make test TESTS='test/vfs -k pipe'`.

TEST_JOBS ?= $(shell nproc)
# Tests run make themselves, and must not inherit this one's options.
PYTEST = env -u MAKEFLAGS -u MAKELEVEL -u MFLAGS BUILD=$(BUILD) $(PYTHON) -m pytest \
  --numprocesses=$(TEST_JOBS) --dist=loadscope

.PHONY: test test-long
test: all
	$(PYTEST) $(TESTS)

test-long: all
	$(PYTEST) -m long $(TESTS)

# Only rezzan-cc, which needs no AFL++ of the same release: make LLVM_VERSION=N BUILD=... test-llvm
.PHONY: test-llvm
test-llvm: $(filter $(BIN)/rezzan-c% $(LIB)/rezzan-%,$(OUTPUTS))
	$(PYTEST) test/sanitizer/test_llvm_release.py
