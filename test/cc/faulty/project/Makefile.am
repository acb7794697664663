lib_LTLIBRARIES = libpeek.la
libpeek_la_SOURCES = peek.c
# Makes libtool link as for C++, where it names the compiler's own objects itself.
nodist_EXTRA_libpeek_la_SOURCES = absent.cc
libpeek_la_LDFLAGS = -no-undefined -export-symbols-regex '^peek_'

bin_PROGRAMS = program
program_SOURCES = main.c
program_LDADD = libpeek.la
