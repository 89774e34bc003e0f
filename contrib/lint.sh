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
build=${BUILD_DIR:-build}
status=0

# each PATTERN COMMAND...: runs the command on the files that match.
each() {
  sed -En "/$1/p" <<<"$files" | xargs -r "${@:2}" || status=1
}

# A build in the checkout does not notice a file that the tarball, and so the packages, would lack.
check_distributed() {
  local file
  make -C "$build" --silent distdir distdir=lint-dist || status=1
  for file in $files; do
    [[ $file == .* || -e $build/lint-dist/$file ]] && continue
    echo "$file: not listed in any Makefile.inc"
    status=1
  done
  rm -rf "$build/lint-dist"
}

# Most of clang-tidy's time goes to the headers, so it reads the sources of a folder as one file.
tidy_targets() {
  local file batch
  rm -rf "$build/lint"
  for file in $files; do
    [[ $file == *.cpp ]] || continue
    batch=lint/${file%/*}.cpp
    # Slurm's plugins all define the same names.
    [[ $file != plugin/modules/* ]] || batch=lint/$file
    mkdir -p "$build/${batch%/*}"
    echo "#include \"$file\"" >>"$build/$batch"
    echo "${batch%.cpp}.tidy"
  done | sort -u
}

# Compiling every file alone takes longer than the build, so of the whole project only the latest are.
alone_targets() {
  local sources=$files
  (($#)) || sources=$(git log --name-only --format= -- '*.cpp' | grep -Fxf <(echo "$files") | awk '!seen[$0]++ && ++n <= 30')
  sed -n 's/\.cpp$/.alone/p' <<<"$sources"
}

check_distributed
each '\.(cpp|hpp|h)$' clang-format --dry-run --Werror
each '\.(sh|bash)$|^\.ci\/' shellcheck --external-sources --source-path=.
each '\.py$' /usr/bin/python3 -m flake8
each '^contrib\/.*\.py$' /usr/bin/python3 -m mypy --no-error-summary
files=$(tidy_targets && alone_targets "$@")
each '\.(tidy|alone)$' make -C "$build" --silent --keep-going -j"$(nproc)"
exit $status
