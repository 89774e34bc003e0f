#!/usr/bin/env bash
# Usage: contrib/debian13.sh [COMMAND]...
#
# Runs COMMAND (default: contrib/test.sh) in a copy of this checkout, inside a Debian 13 folder, which
# has Slurm 24.11. The folder is made with debootstrap on first use. Needs root or sudo.
#
#   DEBIAN13_ROOT  the folder (default: build/debian13)
#   DEBIAN_MIRROR  where debootstrap gets its packages (default: debootstrap's own)
set -euo pipefail
top=$(realpath "$(dirname "$0")/..")
root=$(realpath -m "${DEBIAN13_ROOT:-$top/build/debian13}")
source "$top/contrib/apt.sh"

bootstrap() {
  install_missing debootstrap debian-archive-keyring
  echo "Making a Debian 13 folder in $root"
  as_root mkdir -p "$root"
  as_root unshare --mount debootstrap --variant=minbase trixie "$root" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"} >/dev/null
  echo force-unsafe-io | as_root tee "$root/etc/dpkg/dpkg.cfg.d/unsafe-io" >/dev/null
  as_root mkdir "$root/src"
}

# Mounts and processes end with the command, because they live in namespaces of their own.
enter() {
  # shellcheck disable=SC2016
  as_root unshare --mount --pid --fork --kill-child --mount-proc="$root/proc" sh -ec '
    mount --rbind /dev "$0/dev"
    mount --rbind /sys "$0/sys"
    chroot "$0" "$@"' \
    "$root" env -i -C /src HOME=/root LANG=C.UTF-8 PATH=/usr/sbin:/usr/bin TERM="${TERM:-dumb}" "$@"
}

case ${1:-} in -h | --help) exec sed -n '2,/^set/s/^# \?//p' "$0" ;; esac
(($#)) || set -- contrib/test.sh

install_missing rsync
[[ -d $root/src ]] || bootstrap
as_root cp /etc/hosts /etc/resolv.conf "$root/etc"
# A copy keeps the two systems' generated files apart. A changed file gets a new time, for make.
as_root rsync -rlp --checksum --delete --exclude=.git --filter=':- .gitignore' "$top/" "$root/src"
enter "$@"
