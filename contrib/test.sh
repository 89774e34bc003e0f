#!/usr/bin/env bash
# Usage: contrib/test.sh [unit | live [PYTEST_ARGUMENT]...]
#
# Builds, then runs the unit and property tests (GoogleTest) and the live tests (pytest), or one kind.
# Live tests start private clusters of the Slurm that is first in PATH. They mostly wait, so several run
# at once: TEST_JOBS of them (default: three for each core, at most 16).
set -euo pipefail
cd "$(dirname "$0")/.."
source contrib/apt.sh
build=${BUILD_DIR:-build}

unit() {
  make -C "$build" --silent -j"$(nproc)" check VERBOSE=1
}

live() {
  install_missing python3-pytest python3-pytest-xdist mariadb-server-core mariadb-client-core hwloc-nox prometheus
  [[ ${SLURM_SOURCE:-} ]] || install_missing slurmdbd
  local jobs=$((3 * $(nproc)))
  /usr/bin/python3 -m pytest --quiet --dist loadfile -n "${TEST_JOBS:-$((jobs < 16 ? jobs : 16))}" "$@"
}

case ${1:-} in
  "" | unit | live) contrib/build.sh ;;
  -h | --help) exec sed -n '2,/^set/s/^# \?//p' contrib/test.sh ;;
  *) echo "Unknown kind of test: $1. There are unit and live." >&2 && exit 2 ;;
esac
[[ ${1:-} == live ]] || unit
[[ ${1:-} == unit ]] || live "${@:2}"
