## `make check` runs one GoogleTest program for each area. contrib/test.sh adds the live tests.
UNIT_CPPFLAGS = $(AM_CPPFLAGS) $(GTEST_CFLAGS) -DCOHORT_SOURCE_DIR='"$(abs_top_srcdir)"'
UNIT_LIBS = $(PLANNER_LIBS) $(SLURM_LIBS) $(GTEST_LIBS)
UNIT_TESTS = tests/topology_test tests/job_test tests/core_test tests/conf_test tests/plugin_test tests/cli_test

if HAVE_GTEST
check_PROGRAMS += $(UNIT_TESTS)
TESTS += $(UNIT_TESTS)
endif

tests_topology_test_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_topology_test_LDADD = $(UNIT_LIBS)
tests_topology_test_SOURCES =

tests_job_test_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_job_test_LDADD = $(UNIT_LIBS)
tests_job_test_SOURCES =
tests_job_test_SOURCES += tests/unit/job/gres_test.cpp
tests_job_test_SOURCES += tests/unit/job/note_test.cpp
tests_job_test_SOURCES += tests/unit/job/options_test.cpp
tests_job_test_SOURCES += tests/unit/job/request_test.cpp

tests_core_test_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_core_test_LDADD = $(UNIT_LIBS)
tests_core_test_SOURCES =

tests_conf_test_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_conf_test_LDADD = $(UNIT_LIBS)
tests_conf_test_SOURCES =

## The parts of the engine that need no slurmctld.
tests_plugin_test_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_plugin_test_LDADD = $(UNIT_LIBS)
tests_plugin_test_SOURCES = plugin/engine/metrics.cpp plugin/engine/observer.cpp tests/unit/plugin/metrics_test.cpp

tests_cli_test_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_cli_test_LDADD = cli/libcli.la $(UNIT_LIBS)
tests_cli_test_SOURCES =

## Built only on request: make tests/planner_benchmark
if HAVE_BENCHMARK
EXTRA_PROGRAMS += tests/planner_benchmark
endif
tests_planner_benchmark_CPPFLAGS = $(AM_CPPFLAGS) $(BENCHMARK_CFLAGS)
tests_planner_benchmark_LDADD = cli/libcli.la $(PLANNER_LIBS) $(SLURM_LIBS) $(BENCHMARK_LIBS)
tests_planner_benchmark_SOURCES =
## tests/fuzz/run.sh builds it, with Clang.
EXTRA_PROGRAMS += tests/readers_fuzzer
tests_readers_fuzzer_LDFLAGS = -fsanitize=fuzzer
tests_readers_fuzzer_LDADD = job/libjob.la topology/libtopology.la base/libbase.la $(CSV_LIBS) $(SLURM_LIBS)
tests_readers_fuzzer_SOURCES = tests/fuzz/readers_fuzzer.cpp core/room/constraint.cpp
tests_readers_fuzzer_SOURCES += cli/trace/sacct_layout.cpp cli/trace/sacct_reader.cpp cli/trace/sacct_row.cpp
tests_readers_fuzzer_SOURCES += cli/trace/sacct_table.cpp cli/trace/swf_reader.cpp cli/trace/trace.cpp
tests_readers_fuzzer_SOURCES += cli/trace/trace_fields.cpp
## Flags of its own keep its objects apart from the libraries'.
tests_readers_fuzzer_CPPFLAGS = $(AM_CPPFLAGS)

EXTRA_DIST += tests/bench/live_benchmark.py
EXTRA_DIST += tests/bench/report_benchmark.py
EXTRA_DIST += tests/bench/simulator_check.py
EXTRA_DIST += tests/bench/sites.py
EXTRA_DIST += tests/bench/small_benchmarks.py
EXTRA_DIST += tests/bench/victim_orders.py
EXTRA_DIST += tests/bench/whole_racks.py
EXTRA_DIST += tests/data/77b3efe
EXTRA_DIST += tests/data/four-numa-nodes.xml
EXTRA_DIST += tests/differential/__init__.py
EXTRA_DIST += tests/differential/__main__.py
EXTRA_DIST += tests/differential/comparison.py
EXTRA_DIST += tests/differential/outcomes.py
EXTRA_DIST += tests/differential/sites.py
EXTRA_DIST += tests/differential/submissions.py
EXTRA_DIST += tests/differential/test_slice.py
EXTRA_DIST += tests/fuzz/run.sh
EXTRA_DIST += tests/install/test_configure.py
EXTRA_DIST += tests/install/test_install.py
EXTRA_DIST += tests/install/test_plugins.py
EXTRA_DIST += tests/launcher/test_launcher.py
EXTRA_DIST += tests/live/conftest.py
EXTRA_DIST += tests/live/dashboard.py
EXTRA_DIST += tests/live/live.py
EXTRA_DIST += tests/live/racks.py
EXTRA_DIST += tests/live/release.py
EXTRA_DIST += tests/live/test_release_files.py
EXTRA_DIST += tests/live/test_upgrade.py
EXTRA_DIST += tests/live/test_wrong_guesses.py
EXTRA_DIST += tests/live/test_accounting.py
EXTRA_DIST += tests/live/test_accounts.py
EXTRA_DIST += tests/live/test_adapter.py
EXTRA_DIST += tests/live/test_bad_files.py
EXTRA_DIST += tests/live/test_faults.py
EXTRA_DIST += tests/live/test_gate.py
EXTRA_DIST += tests/live/test_guarantee.py
EXTRA_DIST += tests/live/test_job_fields.py
EXTRA_DIST += tests/live/test_nodes.py
EXTRA_DIST += tests/live/test_preflight.py
EXTRA_DIST += tests/live/test_grace.py
EXTRA_DIST += tests/live/test_hazards.py
EXTRA_DIST += tests/live/test_jobs.py
EXTRA_DIST += tests/live/test_numa.py
EXTRA_DIST += tests/live/test_obstacles.py
EXTRA_DIST += tests/live/test_one_view.py
EXTRA_DIST += tests/live/test_options.py
EXTRA_DIST += tests/live/test_policy.py
EXTRA_DIST += tests/live/test_preemption.py
EXTRA_DIST += tests/live/test_quota.py
EXTRA_DIST += tests/live/test_report.py
EXTRA_DIST += tests/live/test_requests.py
EXTRA_DIST += tests/live/test_scohort.py
EXTRA_DIST += tests/live/test_soak.py
EXTRA_DIST += tests/live/test_time_and_usage.py
EXTRA_DIST += tests/live/test_time_limits.py
EXTRA_DIST += tests/live/test_topology_blocks.py
EXTRA_DIST += tests/live/test_topology_command.py
EXTRA_DIST += tests/live/test_topology_plugins.py
EXTRA_DIST += tests/live/test_topology_requests.py
tests_topology_test_SOURCES += tests/unit/topology/balanced_test.cpp
tests_topology_test_SOURCES += tests/unit/topology/blocks_test.cpp
tests_topology_test_SOURCES += tests/unit/topology/child_process_test.cpp
tests_topology_test_SOURCES += tests/unit/topology/compact_test.cpp
tests_topology_test_SOURCES += tests/unit/topology/fabric_reader_test.cpp
tests_topology_test_SOURCES += tests/unit/topology/hostlist_test.cpp
tests_topology_test_SOURCES += tests/unit/topology/machine_test.cpp
tests_topology_test_SOURCES += tests/unit/topology/nested_test.cpp
tests_topology_test_SOURCES += tests/unit/topology/placement_test.cpp
tests_topology_test_SOURCES += tests/unit/topology/room_test.cpp
tests_topology_test_SOURCES += tests/unit/topology/scratch.hpp
tests_topology_test_SOURCES += tests/unit/topology/tree_test.cpp
tests_topology_test_SOURCES += tests/unit/topology/trees.hpp
tests_conf_test_SOURCES += tests/unit/conf/audit_test.cpp
tests_conf_test_SOURCES += tests/unit/conf/machines_test.cpp
tests_conf_test_SOURCES += tests/unit/conf/policies.hpp
tests_conf_test_SOURCES += tests/unit/conf/policy_reader_test.cpp
tests_conf_test_SOURCES += tests/unit/conf/published_test.cpp
tests_conf_test_SOURCES += tests/unit/conf/state_file_test.cpp
tests_conf_test_SOURCES += tests/unit/conf/teams_test.cpp
tests_cli_test_SOURCES += tests/unit/cli/check_test.cpp
tests_cli_test_SOURCES += tests/unit/cli/commands_test.cpp
tests_cli_test_SOURCES += tests/unit/cli/init_test.cpp
tests_cli_test_SOURCES += tests/unit/cli/replay_test.cpp
tests_cli_test_SOURCES += tests/unit/cli/report_test.cpp
tests_cli_test_SOURCES += tests/unit/cli/run_scohort.hpp
tests_cli_test_SOURCES += tests/unit/cli/simulate_test.cpp
tests_cli_test_SOURCES += tests/unit/cli/trace_test.cpp
tests_cli_test_SOURCES += tests/unit/cli/two_teams.hpp
tests_cli_test_SOURCES += tests/unit/cli/views_test.cpp
tests_planner_benchmark_SOURCES += tests/bench/planner_benchmark.cpp
tests_planner_benchmark_SOURCES += tests/bench/workload.cpp
tests_planner_benchmark_SOURCES += tests/bench/workload.hpp
tests_planner_benchmark_SOURCES += tests/bench/compact_benchmark.cpp
tests_core_test_SOURCES += tests/unit/core/guarantee_test.cpp
tests_core_test_SOURCES += tests/unit/core/holds_test.cpp
tests_core_test_SOURCES += tests/unit/core/lost_work_test.cpp
tests_core_test_SOURCES += tests/unit/core/network_test.cpp
tests_core_test_SOURCES += tests/unit/core/properties_test.cpp
tests_core_test_SOURCES += tests/unit/core/quota_test.cpp
tests_core_test_SOURCES += tests/unit/core/scene.cpp
tests_core_test_SOURCES += tests/unit/core/scene.hpp
tests_core_test_SOURCES += tests/unit/core/shapes_test.cpp
tests_core_test_SOURCES += tests/unit/core/random_scene.cpp
tests_core_test_SOURCES += tests/unit/core/random_scene.hpp
tests_core_test_SOURCES += tests/unit/reference/comparison_test.cpp
tests_core_test_SOURCES += tests/unit/reference/flavors.cpp
tests_core_test_SOURCES += tests/unit/reference/kueue_search.cpp
tests_core_test_SOURCES += tests/unit/reference/planner.cpp
tests_core_test_SOURCES += tests/unit/reference/planner.hpp
tests_core_test_SOURCES += tests/unit/reference/victims.cpp
tests_core_test_SOURCES += tests/unit/reference/victims.hpp
tests_core_test_SOURCES += tests/unit/reference/world.cpp
tests_core_test_SOURCES += tests/unit/reference/world.hpp
tests_core_test_SOURCES += tests/unit/core/teams_test.cpp
tests_core_test_SOURCES += tests/unit/core/wake_ups_test.cpp
