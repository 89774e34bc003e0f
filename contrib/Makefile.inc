## Scripts, packaging and shell completion.

EXTRA_DIST += contrib/apt.sh
EXTRA_DIST += contrib/build-deb.sh
EXTRA_DIST += contrib/build.sh
EXTRA_DIST += contrib/debian13.sh
EXTRA_DIST += contrib/demo.py
EXTRA_DIST += contrib/demo.sh
EXTRA_DIST += contrib/demo.yaml
EXTRA_DIST += contrib/lint.sh
EXTRA_DIST += contrib/scohort.bash
EXTRA_DIST += contrib/slurm-cohort.spec
EXTRA_DIST += contrib/soak.sh
EXTRA_DIST += contrib/stages.sh
EXTRA_DIST += contrib/test.sh
EXTRA_DIST += contrib/unity.mk
EXTRA_DIST += contrib/cluster/__init__.py
EXTRA_DIST += contrib/cluster/accounting.py
EXTRA_DIST += contrib/cluster/client.py
EXTRA_DIST += contrib/cluster/cluster.py
EXTRA_DIST += contrib/cluster/config.py
EXTRA_DIST += contrib/cluster/host.py
EXTRA_DIST += contrib/cluster/keeper.py
EXTRA_DIST += contrib/cluster/processes.py
EXTRA_DIST += contrib/cluster/spec.py
EXTRA_DIST += contrib/soak/__init__.py
EXTRA_DIST += contrib/soak/__main__.py
EXTRA_DIST += contrib/soak/faults.py
EXTRA_DIST += contrib/soak/judge.py
EXTRA_DIST += contrib/soak/owners.py
EXTRA_DIST += contrib/soak/run.py
EXTRA_DIST += contrib/soak/site.py
EXTRA_DIST += contrib/soak/snapshot.py
EXTRA_DIST += contrib/soak/victims.py
EXTRA_DIST += contrib/soak/workload.py
EXTRA_DIST += contrib/debian
EXTRA_DIST += pyproject.toml
EXTRA_DIST += contrib/example-trace

## `make core/planner.tidy` runs clang-tidy on core/planner.cpp, with the flags of the build.
LINT_CPPFLAGS = -I. $(UNIT_CPPFLAGS) $(CPPFLAGS)
%.tidy: %.cpp $(filter %.inc,$(CLEANFILES))
	$(AM_V_GEN)clang-tidy --quiet --config-file=$(srcdir)/.clang-tidy $< -- $(LINT_CPPFLAGS) -std=c++20 \
	  -fno-caret-diagnostics

## `make core/planner.alone` checks that the file includes what it needs, which compiling its folder does not.
%.alone: %.cpp $(filter %.inc,$(CLEANFILES))
	$(AM_V_GEN)$(CXX) -fsyntax-only $(LINT_CPPFLAGS) $(AM_CXXFLAGS) $<

dist_doc_DATA += contrib/grafana-dashboard.json

## Bash finds a completion by the command's bare name.
completiondir = $(datadir)/bash-completion/completions
completion_DATA = contrib/completion/scohort
CLEANFILES += contrib/completion/scohort
contrib/completion/scohort: contrib/scohort.bash
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cp $< $@
