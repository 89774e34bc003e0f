
## The report's page goes into scohort as a string.
EXTRA_DIST += cli/simulate/report.html
CLEANFILES += cli/simulate/report.html.inc
cli/simulate/documents.lo: cli/simulate/report.html.inc
cli/simulate/report.html.inc: cli/simulate/report.html
	$(AM_V_GEN)$(MKDIR_P) $(@D) && { printf 'R"page('; cat $<; echo ')page"'; } >$@
