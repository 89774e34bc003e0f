cli_libcli_la_SOURCES += cli/simulate/documents.cpp
cli_libcli_la_SOURCES += cli/simulate/documents.hpp
cli_libcli_la_SOURCES += cli/simulate/replay.cpp
cli_libcli_la_SOURCES += cli/simulate/replay.hpp
cli_libcli_la_SOURCES += cli/simulate/sacct_reader.cpp
cli_libcli_la_SOURCES += cli/simulate/sacct_table.cpp
cli_libcli_la_SOURCES += cli/simulate/sacct_table.hpp
cli_libcli_la_SOURCES += cli/simulate/simulate.cpp
cli_libcli_la_SOURCES += cli/simulate/summary.cpp
cli_libcli_la_SOURCES += cli/simulate/summary.hpp
cli_libcli_la_SOURCES += cli/simulate/swf_reader.cpp
cli_libcli_la_SOURCES += cli/simulate/tables.cpp
cli_libcli_la_SOURCES += cli/simulate/tables.hpp
cli_libcli_la_SOURCES += cli/simulate/trace.cpp
cli_libcli_la_SOURCES += cli/simulate/trace.hpp
cli_libcli_la_SOURCES += cli/simulate/trace_fields.cpp
cli_libcli_la_SOURCES += cli/simulate/trace_fields.hpp
cli_libcli_la_SOURCES += cli/simulate/trace_formats.hpp

## The report's page goes into scohort as a string.
EXTRA_DIST += cli/simulate/report.html
CLEANFILES += cli/simulate/report.html.inc
cli/simulate/documents.lo: cli/simulate/report.html.inc
cli/simulate/report.html.inc: cli/simulate/report.html
	$(AM_V_GEN)$(MKDIR_P) $(@D) && { printf 'R"page('; cat $<; echo ')page"'; } >$@
