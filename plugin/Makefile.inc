## Four thin plugins, which slurmd and the client commands may load too, and the engine, which they
## load only inside slurmctld. Before installation, all five are in plugin/.libs.
##
## Slurm's functions are left undefined, for the host to supply. Binding is lazy because some exist
## only in slurmctld.
PLUGIN_LDFLAGS = -module -avoid-version -shared -Wl,-z,lazy -Wl,--as-needed
EXPORTS = -Wl,--version-script=$(srcdir)/plugin/exports

plugin_LTLIBRARIES = plugin/select_cons_tres_cohort.la
plugin_select_cons_tres_cohort_la_LDFLAGS = $(PLUGIN_LDFLAGS) $(EXPORTS)/select.map
plugin_select_cons_tres_cohort_la_SOURCES = plugin/modules/select_plugin.cpp plugin/modules/loader.cpp plugin/modules/loader.hpp

plugin_LTLIBRARIES += plugin/priority_cohort.la
plugin_priority_cohort_la_LDFLAGS = $(PLUGIN_LDFLAGS) $(EXPORTS)/priority.map
plugin_priority_cohort_la_SOURCES = plugin/modules/priority_plugin.cpp plugin/modules/loader.cpp

plugin_LTLIBRARIES += plugin/preempt_cohort.la
plugin_preempt_cohort_la_LDFLAGS = $(PLUGIN_LDFLAGS) $(EXPORTS)/preempt.map
plugin_preempt_cohort_la_SOURCES = plugin/modules/preempt_plugin.cpp plugin/modules/loader.cpp

plugin_LTLIBRARIES += plugin/spank_cohort.la
plugin_spank_cohort_la_LDFLAGS = $(PLUGIN_LDFLAGS) $(EXPORTS)/spank.map
plugin_spank_cohort_la_SOURCES = plugin/modules/spank.cpp job/options.cpp
## Flags of its own give it its own object of job/options.cpp.
plugin_spank_cohort_la_CPPFLAGS = $(AM_CPPFLAGS)

## nodelete: Slurm unloads and reloads its plugins, which the C++ runtime does not reliably survive.
plugin_LTLIBRARIES += plugin/cohort_engine.la
plugin_cohort_engine_la_LDFLAGS = $(PLUGIN_LDFLAGS) $(EXPORTS)/engine.map -Wl,-z,nodelete
plugin_cohort_engine_la_LIBADD = $(PLANNER_LIBS)
plugin_cohort_engine_la_SOURCES =
plugin_cohort_engine_la_SOURCES += plugin/engine/engine.cpp
plugin_cohort_engine_la_SOURCES += plugin/engine/engine.hpp
plugin_cohort_engine_la_SOURCES += plugin/engine/hooks.cpp
plugin_cohort_engine_la_SOURCES += plugin/engine/live_cluster.cpp
plugin_cohort_engine_la_SOURCES += plugin/engine/live_cluster.hpp
plugin_cohort_engine_la_SOURCES += plugin/engine/metrics.cpp
plugin_cohort_engine_la_SOURCES += plugin/engine/metrics.hpp
plugin_cohort_engine_la_SOURCES += plugin/engine/observer.cpp
plugin_cohort_engine_la_SOURCES += plugin/engine/observer.hpp
plugin_cohort_engine_la_SOURCES += plugin/engine/publisher.cpp
plugin_cohort_engine_la_SOURCES += plugin/engine/publisher.hpp
plugin_cohort_engine_la_SOURCES += plugin/engine/reasons.cpp
plugin_cohort_engine_la_SOURCES += plugin/engine/reasons.hpp
plugin_cohort_engine_la_SOURCES += plugin/engine/service.cpp
plugin_cohort_engine_la_SOURCES += plugin/engine/service.hpp
plugin_cohort_engine_la_SOURCES += plugin/engine/setup.cpp
plugin_cohort_engine_la_SOURCES += plugin/engine/setup.hpp
plugin_cohort_engine_la_SOURCES += plugin/engine/sliced_task.cpp
plugin_cohort_engine_la_SOURCES += plugin/engine/sliced_task.hpp
plugin_cohort_engine_la_SOURCES += plugin/engine/usage_keeper.cpp
plugin_cohort_engine_la_SOURCES += plugin/engine/usage_keeper.hpp
plugin_cohort_engine_la_SOURCES += plugin/jobs/describe.cpp
plugin_cohort_engine_la_SOURCES += plugin/jobs/describe.hpp
plugin_cohort_engine_la_SOURCES += plugin/jobs/mirror.cpp
plugin_cohort_engine_la_SOURCES += plugin/jobs/mirror.hpp
plugin_cohort_engine_la_SOURCES += plugin/jobs/second_opinion.cpp
plugin_cohort_engine_la_SOURCES += plugin/jobs/second_opinion.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/entry.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/entry.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/guard.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/hooks.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/internals.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/records.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/records.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/cluster/accounts.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/cluster/accounts.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/cluster/controller.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/cluster/controller.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/cluster/devices.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/cluster/devices.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/cluster/nodes.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/cluster/parameters.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/cluster/parameters.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/jobs/accounting.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/jobs/accounting.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/jobs/grace.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/jobs/grace.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/jobs/holdings.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/jobs/job.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/jobs/job.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/jobs/job_writes.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/jobs/job_writes.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/jobs/notices.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/jobs/notices.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/jobs/preempt_classes.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/jobs/preempt_classes.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/jobs/preemption.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/jobs/preemption.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/jobs/request.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/scheduling/choice.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/scheduling/choice.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/scheduling/cons_tres.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/scheduling/cons_tres.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/scheduling/launch.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/scheduling/launch.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/scheduling/limits.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/scheduling/limits.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/scheduling/passes.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/scheduling/passes.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/scheduling/preflight.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/scheduling/preflight.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/scheduling/reservations.cpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/scheduling/reservations.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/scheduling/selection.hpp
plugin_cohort_engine_la_SOURCES += plugin/slurm/scheduling/with_choice.hpp
plugin_cohort_engine_la_SOURCES += plugin/starts/confirm.cpp
plugin_cohort_engine_la_SOURCES += plugin/starts/gate.cpp
plugin_cohort_engine_la_SOURCES += plugin/starts/gate.hpp
plugin_cohort_engine_la_SOURCES += plugin/starts/promises.cpp
plugin_cohort_engine_la_SOURCES += plugin/starts/promises.hpp
plugin_cohort_engine_la_SOURCES += plugin/starts/reclaim.cpp
plugin_cohort_engine_la_SOURCES += plugin/starts/reclaim.hpp
plugin_cohort_engine_la_SOURCES += plugin/starts/review.cpp
plugin_cohort_engine_la_SOURCES += plugin/starts/start.cpp
plugin_cohort_engine_la_SOURCES += plugin/starts/unqueued_holds.cpp
plugin_cohort_engine_la_SOURCES += plugin/starts/unqueued_holds.hpp
plugin_cohort_engine_la_SOURCES += plugin/starts/wider_placements.cpp
plugin_cohort_engine_la_SOURCES += plugin/starts/wider_placements.hpp

EXTRA_DIST += plugin/exports

## Slurm has no use for libtool's .la files, and without them libtool cannot uninstall.
install-data-hook:
	cd '$(DESTDIR)$(plugindir)' && rm -f $(notdir $(plugin_LTLIBRARIES))

uninstall-hook:
	rm -f $(patsubst plugin/%.la,'$(DESTDIR)$(plugindir)/%.so',$(plugin_LTLIBRARIES))
