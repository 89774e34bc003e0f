## Four thin plugins, which slurmd and the client commands may load too, and the engine, which they
## load only inside slurmctld. Before installation, all five are in plugin/.libs.
##
## Slurm's functions are left undefined, for the host to supply. Binding is lazy because some exist
## only in slurmctld.
PLUGIN_LDFLAGS = -module -avoid-version -shared -Wl,-z,lazy -Wl,--as-needed
EXPORTS = -Wl,--version-script=$(srcdir)/plugin/exports

plugin_LTLIBRARIES = plugin/select_cons_tres_cohort.la
plugin_select_cons_tres_cohort_la_LDFLAGS = $(PLUGIN_LDFLAGS) $(EXPORTS)/select.map
plugin_select_cons_tres_cohort_la_SOURCES = plugin/slurm/select_plugin.cpp plugin/slurm/loader.cpp

plugin_LTLIBRARIES += plugin/priority_cohort.la
plugin_priority_cohort_la_LDFLAGS = $(PLUGIN_LDFLAGS) $(EXPORTS)/priority.map
plugin_priority_cohort_la_SOURCES = plugin/slurm/priority_plugin.cpp plugin/slurm/loader.cpp

plugin_LTLIBRARIES += plugin/preempt_cohort.la
plugin_preempt_cohort_la_LDFLAGS = $(PLUGIN_LDFLAGS) $(EXPORTS)/preempt.map
plugin_preempt_cohort_la_SOURCES = plugin/slurm/preempt_plugin.cpp plugin/slurm/loader.cpp

plugin_LTLIBRARIES += plugin/spank_cohort.la
plugin_spank_cohort_la_LDFLAGS = $(PLUGIN_LDFLAGS) $(EXPORTS)/spank.map
plugin_spank_cohort_la_SOURCES =

## nodelete: Slurm unloads and reloads its plugins, which the C++ runtime does not reliably survive.
plugin_LTLIBRARIES += plugin/cohort_engine.la
plugin_cohort_engine_la_LDFLAGS = $(PLUGIN_LDFLAGS) $(EXPORTS)/engine.map -Wl,-z,nodelete
plugin_cohort_engine_la_LIBADD = $(PLANNER_LIBS)
plugin_cohort_engine_la_SOURCES =
plugin_cohort_engine_la_SOURCES += plugin/chore.cpp
plugin_cohort_engine_la_SOURCES += plugin/chore.hpp
plugin_cohort_engine_la_SOURCES += plugin/cluster.cpp
plugin_cohort_engine_la_SOURCES += plugin/cluster.hpp
plugin_cohort_engine_la_SOURCES += plugin/describe.cpp
plugin_cohort_engine_la_SOURCES += plugin/describe.hpp
plugin_cohort_engine_la_SOURCES += plugin/engine.cpp
plugin_cohort_engine_la_SOURCES += plugin/engine.hpp
plugin_cohort_engine_la_SOURCES += plugin/gate.cpp
plugin_cohort_engine_la_SOURCES += plugin/gate.hpp
plugin_cohort_engine_la_SOURCES += plugin/hooks.cpp
plugin_cohort_engine_la_SOURCES += plugin/hooks.hpp
plugin_cohort_engine_la_SOURCES += plugin/leeway.cpp
plugin_cohort_engine_la_SOURCES += plugin/leeway.hpp
plugin_cohort_engine_la_SOURCES += plugin/mirror.cpp
plugin_cohort_engine_la_SOURCES += plugin/mirror.hpp
plugin_cohort_engine_la_SOURCES += plugin/promises.cpp
plugin_cohort_engine_la_SOURCES += plugin/promises.hpp
plugin_cohort_engine_la_SOURCES += plugin/promises_review.cpp
plugin_cohort_engine_la_SOURCES += plugin/reasons.cpp
plugin_cohort_engine_la_SOURCES += plugin/reasons.hpp
plugin_cohort_engine_la_SOURCES += plugin/reclaim.cpp
plugin_cohort_engine_la_SOURCES += plugin/reclaim.hpp
plugin_cohort_engine_la_SOURCES += plugin/service.cpp
plugin_cohort_engine_la_SOURCES += plugin/service.hpp
plugin_cohort_engine_la_SOURCES += plugin/setup.cpp
plugin_cohort_engine_la_SOURCES += plugin/setup.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/cons_tres.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/cons_tres.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/controller.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/controller.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/devices.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/devices.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/eligibility.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/eligibility.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/entry.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/entry.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/guard.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/holdings.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/internals.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/job.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/job.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/loader.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/nodes.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/preemption.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/preemption.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/records.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/records.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/request.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/reservations.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/reservations.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/selection.hpp

EXTRA_DIST += plugin/exports

## Slurm has no use for libtool's .la files, and without them libtool cannot uninstall.
install-data-hook:
	cd '$(DESTDIR)$(plugindir)' && rm -f $(notdir $(plugin_LTLIBRARIES))

uninstall-hook:
	rm -f $(patsubst plugin/%.la,'$(DESTDIR)$(plugindir)/%.so',$(plugin_LTLIBRARIES))
plugin_spank_cohort_la_SOURCES += plugin/spank.cpp
plugin_spank_cohort_la_SOURCES += conf/job_options.cpp
## Flags of its own give it its own object of conf/job_options.cpp.
plugin_spank_cohort_la_CPPFLAGS = $(AM_CPPFLAGS)
