noinst_LTLIBRARIES += cli/libcli.la
cli_libcli_la_LIBADD = $(CSV_LIBS)

bin_PROGRAMS += scohort
scohort_SOURCES = cli/main.cpp
scohort_LDADD = cli/libcli.la $(PLANNER_LIBS) $(SLURM_LIBS)

## All of scohort but main(), so that the tests link it too.
cli_libcli_la_SOURCES =
cli_libcli_la_SOURCES += cli/command.cpp
cli_libcli_la_SOURCES += cli/command.hpp
cli_libcli_la_SOURCES += cli/inputs.cpp
cli_libcli_la_SOURCES += cli/inputs.hpp
cli_libcli_la_SOURCES += cli/json.cpp
cli_libcli_la_SOURCES += cli/json.hpp
cli_libcli_la_SOURCES += cli/plan.cpp
cli_libcli_la_SOURCES += cli/words.cpp
cli_libcli_la_SOURCES += cli/words.hpp
include cli/simulate/Makefile.inc
