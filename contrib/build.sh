#!/usr/bin/env bash
# Usage: contrib/build.sh [CONFIGURE_OPTION]...
#
# Installs missing packages, gets the source of the installed Slurm, and builds in build/.
#
#   SLURM_SOURCE  source tree of the Slurm that is first in PATH, if that is not Debian's own
#   SLURM_BUILD   where that tree was configured (default: SLURM_SOURCE)
#   BUILD_DIR     where to build (default: build)
#   TARGET        what to make (default: all)
set -euo pipefail
top=$(realpath "$(dirname "$0")/..")
build=$(realpath -m "${BUILD_DIR:-$top/build}")
source "$top/contrib/apt.sh"

# logged LOG COMMAND...: shows the command's output only if it fails.
logged() {
  "${@:2}" >"$1" 2>&1 || {
    tail -n 20 "$1" >&2
    exit 1
  }
}

refuse_foreign_slurm() {
  local scontrol
  scontrol=$(command -v scontrol) || return 0
  [[ $scontrol -ef /usr/bin/scontrol && $(installed_version slurm-client) ]] && return
  echo "$scontrol is not from Debian's slurm-wlm. Set SLURM_SOURCE to its configured source tree." >&2
  exit 1
}

# Only Slurm's headers are needed, so its source is configured, as Debian does it, but not built.
use_debian_slurm() {
  refuse_foreign_slurm
  install_missing slurmctld slurmd slurm-client libslurm-dev munge libmunge-dev dpkg-dev
  local version
  version=$(dpkg-query -W -f '${source:Version}' slurmctld)
  SLURM_SOURCE=$build/slurm-${version//[^[:alnum:].]/-}
  [[ -f $SLURM_SOURCE/slurm/slurm_version.h ]] && return
  echo "Getting and configuring the source of Slurm $version"
  rm -rf "$SLURM_SOURCE"
  unpack_source "slurm-wlm=$version" "$SLURM_SOURCE"
  (cd "$SLURM_SOURCE" && logged configure.out ./configure --no-create --sysconfdir=/etc/slurm --disable-debug \
    --enable-multiple-slurmd && ./config.status --quiet config.h slurm/slurm_version.h)
}

case ${1:-} in -h | --help) exec sed -n '2,/^set/s/^# \?//p' "$0" ;; esac

mkdir -p "$build"
install_missing g++ make autoconf automake libtool pkg-config python3 libnss-wrapper \
  libyaml-cpp-dev libfmt-dev nlohmann-json3-dev libcli11-dev libhwloc-dev libcsv-dev zlib1g-dev \
  libjs-chart.js libgtest-dev libgmock-dev libbenchmark-dev
[[ ${SLURM_SOURCE:-} ]] || use_debian_slurm

slurm=(--with-slurm-source="$(realpath "$SLURM_SOURCE")" --with-slurm-build="$(realpath "${SLURM_BUILD:-$SLURM_SOURCE}")")
[[ -x $top/configure ]] || logged "$build/autoreconf.out" autoreconf --install "$top"
cd "$build"
# Options that were given earlier stay in force until new ones are given or Slurm changes.
if (($#)) || [[ ! -f Makefile || $(./config.status --config) != *"${slurm[0]}"* ]]; then
  echo "Configuring in $build"
  logged configure.out "$(realpath --relative-to=. "$top")/configure" "${slurm[@]}" CXXFLAGS="${CXXFLAGS--O2}" "$@"
fi
make --silent -j"$(nproc)" "${TARGET:-all}"
