# shellcheck shell=bash
# Debian packages and sources, for the scripts beside this file.

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Prints nothing for a package that is not installed.
installed_version() {
  dpkg-query -W -f '${db:Status-Status} ${Version}\n' "$1" 2>/dev/null | sed -n '1s/^installed //p' || true
}

# Installs those of the named packages that are missing, and starts no service.
install_missing() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian. Assuming that it has the equivalents of: $*" >&2
    return
  fi
  local package slurm missing=()
  slurm=$(installed_version slurm-wlm-basic-plugins)
  for package; do
    [[ -z $(installed_version "$package") ]] || continue
    # Any other version would upgrade the machine's Slurm along with it.
    [[ $package == *slurm* && $slurm ]] && package+="=$slurm"
    missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  # Under a lock, because another script would remove policy-rc.d in the middle.
  as_root flock /etc/apt bash -ec "$(declare -f installed_version install_stopped); install_stopped \"\$@\"" \
    - "${missing[@]}"
}

# Debian starts and enables a daemon as it installs it. Private clusters need only the programs.
install_stopped() {
  local service new_services=()
  for service in munge slurmctld slurmd slurmdbd prometheus; do
    [[ $(installed_version $service) ]] || new_services+=("$service")
  done
  if [[ ! -e /usr/sbin/policy-rc.d ]]; then
    trap 'rm -f /usr/sbin/policy-rc.d' EXIT
    printf '#!/bin/sh\nexit 101\n' | install -m 755 /dev/stdin /usr/sbin/policy-rc.d
  fi
  apt-get update -qq || true # An unreachable third-party repository does not matter here.
  DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 \
    apt-get -o DPkg::Lock::Timeout=600 install -y -qq --no-install-recommends --no-remove "$@" >/dev/null
  for service in "${new_services[@]}"; do
    if [[ -d /run/systemd/system && $(installed_version "$service") ]]; then
      systemctl --quiet disable "$service"
    fi
  done
}

# unpack_source PACKAGE=VERSION FOLDER
# Uses a private apt state, so it needs neither root nor deb-src lines in the machine's sources.
unpack_source() (
  state=$(mktemp -d)
  trap 'rm -rf "$state"' EXIT
  mkdir -p "$state"/{sources,lists/partial}
  shopt -s nullglob
  for file in /etc/apt/*.list /etc/apt/sources.list.d/*.{list,sources}; do
    sed -E '/^deb-src\s/d; s/^deb\s/deb-src /; s/^Types:.*/Types: deb-src/' "$file" >"$state/sources/${file##*/}"
  done
  apt=(apt-get -qq -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$state/sources"
    -o Dir::State::Lists="$state/lists" -o Dir::Cache="$state" -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update 2>"$state/log" || true
  if ! (cd "$state" && "${apt[@]}" source --download-only "$1"); then
    cat "$state/log" >&2
    echo "Debian no longer offers the source of $1. Upgrade the package, or set SLURM_SOURCE." >&2
    exit 1
  fi
  dpkg-source -q --no-check --no-copy -x "$state"/*.dsc "$2" >/dev/null
)
