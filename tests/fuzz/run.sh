#!/usr/bin/env bash
# Usage: tests/fuzz/run.sh [SECONDS] [CONFIGURE_ARGUMENT]...
#
# Fuzzes the readers of traces, topology files, host lists, constraints and job notes under AddressSanitizer
# and UndefinedBehaviorSanitizer, for 60 seconds by default. It needs clang and libclang-rt-dev, and a tree in
# which contrib/build.sh has run. An input that fails is saved in build/fuzz, and readers_fuzzer there takes
# it as an argument.
set -euo pipefail
cd "$(dirname "$0")/../.."
root=$PWD
mkdir -p build/fuzz/corpus
source_folder=$(sed -n 's/^SLURM_SOURCE = //p' build/Makefile)
cd build/fuzz
[[ -e Makefile ]] || "$root/configure" --quiet --with-slurm-source="$source_folder" CXX=clang++ \
  CXXFLAGS="-g1 -O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all" "${@:2}"
make --silent -j"$(nproc)" tests/readers_fuzzer

seeds=(
  "t$(head -4 "$root/contrib/example-trace/jobs.sacct")"
  $'tJobID|JobName|User|Submit|Start|End|AllocTRES|Constraints|State|Comment\n1|a|b\nc|ann|5|6|9|mem=1.50G|x|y|FAILED|"'
  $'tJob ID,Submit,Elapsed,NNodes,ReqTRES,ReqGRES\r\n7,2026-03-02 09:00+01:00,1-1:00:05,2.0,"cpu=8,mem=2G",gpu:a:2'
  $'t; SWF\n2 60 10 100 16 -1 -1 8 600 -1 1 3 2 -1 4 1 -1 -1'
  "f$(cat "$root/contrib/example-trace/topology.conf")"
  $'fBlockName=b1 Nodes=n[1-2]\nBlockName=b2 Nodes=n[3-4]\nBlockSizes=2,4'
  $'f- topology: t\n  cluster_default: true\n  tree:\n    switches:\n    - {switch: s, children: l}\n    - {switch: l, nodes: "n[1-4]"}'
  'hgpu[01-03,07],r[1-2]n[9-10]'
  'c[(a&b)*2&c*1]&(d|e)'
  'ncohort/1 queue=q flavors=cpu=a,gres/gpu=b%20 topology=required:rack segment=2@node cpus=3x2,1 at=5 by=4 held=[gres/gpu=8]'
)
for i in "${!seeds[@]}"; do printf %s "${seeds[i]}" >"corpus/seed$i"; done
tests/readers_fuzzer -max_total_time="${1:-60}" -max_len=1024 -timeout=20 -print_final_stats=1 corpus
