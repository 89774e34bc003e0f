#!/usr/bin/env bash
# Usage: contrib/test.sh [KIND [PYTEST_ARGUMENT]...]
#
# Builds what has changed, then runs the unit, property and live tests and the recorded cases, or one KIND:
#
#   quick    the unit and property tests, and the recorded cases if ../shared has them
#   unit     the unit and property tests (GoogleTest)
#   live     the tests against private clusters of the Slurm that is first in PATH (pytest)
#   adapter  those live tests whose outcome can depend on Slurm's release
#   upgrade  builds the last release too, and upgrades a running cluster from it
#
# Live tests mostly wait, so several run at once: TEST_JOBS (default: four for each core, at most 16).
# shellcheck disable=SC2317  # stage calls the functions
set -uo pipefail
cd "$(dirname "$0")/.." || exit
source contrib/apt.sh
source contrib/stages.sh
build=${BUILD_DIR:-build}
shared=../shared
release=77b3efe

unit() {
  local status=0
  rm -f "$build"/tests/*_test.log
  make -C "$build" --silent -j"$(nproc)" check VERBOSE=1 || status=1
  awk '/^\[ +OK \]/ { ok++ } /^\[ +FAILED +\].*ms\)$/ { bad++ } END { print ok + 0 " passed, " bad + 0 " failed" }' \
    "$build"/tests/*_test.log
  return "$status"
}

cases() {
  printf '%s\n' "$shared"/faults/guarantee/cases.jsonl "$shared"/cases/*.jsonl |
    xargs -n 1 -P "$(nproc)" /usr/bin/python3 "$shared/run-cases" "$build/scohort" |
    awk '/^[0-9]+ passed, [0-9]+ failed$/ { ok += $1; bad += $3; next } 1; END { print ok + 0 " passed, " bad + 0 " failed" }'
}

quick() {
  stage "Unit and property tests" unit
  [[ ! -d $shared/cases ]] || stage "Recorded cases" cases
}

live() {
  install_missing python3-pytest python3-pytest-xdist mariadb-server-core mariadb-client-core hwloc-nox prometheus
  [[ ${SLURM_SOURCE:-} ]] || install_missing slurmdbd
  local jobs=$((4 * $(nproc)))
  /usr/bin/python3 -m pytest --quiet --dist loadfile -n "${TEST_JOBS:-$((jobs < 16 ? jobs : 16))}" "$@"
}

# Left out are the tests of the planner's decisions, of the policy's files and of the tools around the plugins.
adapter() {
  live --ignore=tests/{differential,launcher,install/test_configure.py} \
    --ignore=tests/live/test_{bad_files,policy,quota,release_files,soak,time_and_usage,time_limits}.py "$@"
}

upgrade() {
  local tree=$build/release-$release
  if [[ ! -d $tree ]]; then
    mkdir "$tree" && git archive "$release" | tar -xC "$tree" || return
  fi
  SLURM_SOURCE=$(sed -n 's/^SLURM_SOURCE = //p' "$build/Makefile") \
    SLURM_BUILD=$(sed -n 's/^SLURM_BUILD = //p' "$build/Makefile") \
    BUILD_DIR=$tree/build CXXFLAGS=-O0 "$tree/contrib/build.sh" || return
  RELEASE_BUILD_DIR=$(realpath "$tree/build") TEST_JOBS=0 live tests/live/test_upgrade.py "$@"
}

case ${1:-} in
  "" | quick | unit | live | adapter | upgrade) stage Build contrib/build.sh || finish ;;
  -h | --help) sed -n '2,/^# shellcheck/{/^# shellcheck/!s/^# \?//p}' contrib/test.sh && exit ;;
  *) echo "Unknown kind of test: $1. Try --help." >&2 && exit 2 ;;
esac
case ${1:-} in
  "")
    quick
    stage "Live tests" live
    ;;
  quick) quick ;;
  *) stage "Tests: $1" "$@" ;;
esac
finish
