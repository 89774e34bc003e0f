#!/usr/bin/env bash
# Usage: contrib/soak.sh [--help | OPTION...]
#
# Soaks a private cluster with the plugins of $BUILD_DIR (default: build/). See docs/testing.md.
PYTHONPATH=$(dirname "$0") exec /usr/bin/python3 -m soak "$@"
