#!/usr/bin/env bash
# Usage: contrib/lint.sh [PATH]...
#
# Checks the format and lint of the whole project, or of some files and folders. Needs a build.
set -euo pipefail
cd "$(dirname "$0")/.."
source contrib/apt.sh
case ${1:-} in -h | --help) exec sed -n '2,/^set/s/^# \?//p' contrib/lint.sh ;; esac

install_missing git clang-format clang-tidy shellcheck flake8 mypy
files=$(git ls-files --cached --others --exclude-standard -- "$@")
status=0

# each PATTERN COMMAND...: runs the command on the files that match.
each() {
  sed -En "/$1/p" <<<"$files" | xargs -r "${@:2}" || status=1
}

each '\.(cpp|hpp|h)$' clang-format --dry-run --Werror
each '\.(sh|bash)$|^\.ci\/' shellcheck --external-sources --source-path=.
each '\.py$' /usr/bin/python3 -m flake8
each '^contrib\/.*\.py$' /usr/bin/python3 -m mypy --no-error-summary
files=${files//.cpp/.tidy}
each '\.tidy$' make -C "${BUILD_DIR:-build}" --silent --keep-going -j"$(nproc)"
exit $status
