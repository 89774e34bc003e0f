## One non-recursive build. Each folder lists its own files in its Makefile.inc, one to a line.

ACLOCAL_AMFLAGS = -I m4
AM_DISTCHECK_CONFIGURE_FLAGS = --with-slurm-source='$(SLURM_SOURCE)' --with-slurm-build='$(SLURM_BUILD)' \
  --with-slurm='$(SLURM_PREFIX)'

## Slurm's config.h defines PACKAGE_VERSION and its like, so ours stay off the command line.
DEFS =
AM_CPPFLAGS = -I$(top_srcdir) -DCOHORT_VERSION='"$(PACKAGE_VERSION)"' \
  $(SLURM_CPPFLAGS) $(YAML_CFLAGS) $(HWLOC_CFLAGS) $(FMT_CFLAGS) $(HEADER_ONLY_CFLAGS)
AM_CXXFLAGS = $(COHORT_CXXFLAGS)
## A target without sources of its own is still C++.
CCLD = $(CXX)

bin_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
noinst_LTLIBRARIES =
dist_man_MANS =
dist_doc_DATA =
BUILT_SOURCES =
CLEANFILES = $(EXTRA_PROGRAMS)
EXTRA_DIST =
TESTS =

## The planner and its inputs, as the engine, scohort and the tests link them.
PLANNER_LIBS = conf/libconf.la core/libcore.la job/libjob.la topology/libtopology.la base/libbase.la

include base/Makefile.inc
include topology/Makefile.inc
include job/Makefile.inc
include core/Makefile.inc
include conf/Makefile.inc
include cli/Makefile.inc
include plugin/Makefile.inc
include tests/Makefile.inc
include docs/Makefile.inc
include contrib/Makefile.inc
