#!/usr/bin/env bash
# Usage: contrib/build-deb.sh
#
# Builds Debian packages in build/deb/, pinned to the Slurm packages that are installed. It takes the
# variables of contrib/build.sh, and dpkg-buildpackage's own, such as DEB_BUILD_OPTIONS=nocheck.
set -euo pipefail
cd "$(dirname "$0")/.."
source contrib/apt.sh
case ${1:-} in -h | --help) exec sed -n '2,/^set/s/^# \?//p' contrib/build-deb.sh ;; esac

TARGET=dist contrib/build.sh
install_missing build-essential debhelper
cd "${BUILD_DIR:-build}"

configured() {
  sed -n "s/^$1 = //p" Makefile
}

version=$(configured PACKAGE_VERSION)
# slurm-wlm-basic-plugins from Debian, or slurm-smd from SchedMD
slurm=$(dpkg-query --search "$(configured plugindir)/select_cons_tres.so" | cut -d: -f1)
slurm_version=$(installed_version "$slurm")
SLURM_SOURCE=$(configured SLURM_SOURCE)
SLURM_BUILD=$(configured SLURM_BUILD)
export SLURM_SOURCE SLURM_BUILD SLURM_DEPENDS="$slurm (= $slurm_version)"

rm -rf deb
mkdir deb
tar -xf "slurm-cohort-$version.tar.gz" -C deb
cd "deb/slurm-cohort-$version"
cp -r contrib/debian .
# With Slurm's version in ours, the rebuild for a newer Slurm is an upgrade.
cat >debian/changelog <<EOF
slurm-cohort ($version+slurm${slurm_version//[-:]/.}) unstable; urgency=medium

  * Built for $SLURM_DEPENDS.

 -- $(sed -n 's/^Maintainer: //p' debian/control)  $(date -R)
EOF
dpkg-buildpackage --build=binary --no-sign
realpath ../*.deb
