noinst_LTLIBRARIES += cli/libcli.la
cli_libcli_la_LIBADD = $(CSV_LIBS)

bin_PROGRAMS += scohort
scohort_SOURCES = cli/main.cpp
scohort_LDADD = cli/libcli.la $(PLANNER_LIBS) $(SLURM_LIBS)

## All of scohort but main(), so that the tests link it too.
cli_libcli_la_SOURCES =
cli_libcli_la_SOURCES += cli/check.cpp
cli_libcli_la_SOURCES += cli/command.cpp
cli_libcli_la_SOURCES += cli/command.hpp
cli_libcli_la_SOURCES += cli/diagnosis.cpp
cli_libcli_la_SOURCES += cli/diagnosis.hpp
cli_libcli_la_SOURCES += cli/dump.cpp
cli_libcli_la_SOURCES += cli/first_policy.cpp
cli_libcli_la_SOURCES += cli/first_policy.hpp
cli_libcli_la_SOURCES += cli/holdings.cpp
cli_libcli_la_SOURCES += cli/holdings.hpp
cli_libcli_la_SOURCES += cli/init.cpp
cli_libcli_la_SOURCES += cli/inputs.cpp
cli_libcli_la_SOURCES += cli/inputs.hpp
cli_libcli_la_SOURCES += cli/job_filter.cpp
cli_libcli_la_SOURCES += cli/job_filter.hpp
cli_libcli_la_SOURCES += cli/job_info.cpp
cli_libcli_la_SOURCES += cli/job_info.hpp
cli_libcli_la_SOURCES += cli/job_views.cpp
cli_libcli_la_SOURCES += cli/job_views.hpp
cli_libcli_la_SOURCES += cli/jobs.cpp
cli_libcli_la_SOURCES += cli/json.cpp
cli_libcli_la_SOURCES += cli/json.hpp
cli_libcli_la_SOURCES += cli/live/cluster.cpp
cli_libcli_la_SOURCES += cli/live/cluster.hpp
cli_libcli_la_SOURCES += cli/live/job_record.cpp
cli_libcli_la_SOURCES += cli/live/job_record.hpp
cli_libcli_la_SOURCES += cli/live/jobs.cpp
cli_libcli_la_SOURCES += cli/live/jobs.hpp
cli_libcli_la_SOURCES += cli/live/libslurm.hpp
cli_libcli_la_SOURCES += cli/plan.cpp
cli_libcli_la_SOURCES += cli/standings.cpp
cli_libcli_la_SOURCES += cli/standings.hpp
cli_libcli_la_SOURCES += cli/status.cpp
cli_libcli_la_SOURCES += cli/table.cpp
cli_libcli_la_SOURCES += cli/table.hpp
cli_libcli_la_SOURCES += cli/why.cpp
cli_libcli_la_SOURCES += cli/words.cpp
cli_libcli_la_SOURCES += cli/words.hpp
include cli/simulate/Makefile.inc
