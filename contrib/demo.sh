#!/usr/bin/env bash
# Usage: contrib/demo.sh [--shell] [--no-tour]
#
# Builds, starts a private 16-node Slurm cluster, and shows borrowing, reclaim, fair sharing and packing.
# It touches no system configuration of Slurm, and leaves no process behind.
#
#   --shell    then open a shell in the cluster, which stops when you leave
#   --no-tour  skip the walk-through
set -euo pipefail
contrib=$(dirname "$0")
for option; do
  case $option in
    --shell | --no-tour) ;;
    -h | --help) exec sed -n '2,/^set/s/^# \?//p' "$0" ;;
    *) echo "Unknown option: $option. Try --help." >&2 && exit 2 ;;
  esac
done

"$contrib/build.sh"
exec /usr/bin/python3 "$contrib/demo.py" "$@"
