# shellcheck shell=bash
# Runs stages and adds up their tests. A stage that fails without a count is one failure.

passed=0
failed=0
logs=$(mktemp -d)
trap 'wait; rm -rf "$logs"' EXIT

# stage TITLE COMMAND...: runs the command and adds up the counts in its last line.
stage() {
  local status=0 good bad
  echo "== $1 (at $SECONDS s)"
  "${@:2}" 2>&1 | tee "$logs/stage" || status=1
  good=$(tail -n 1 "$logs/stage" | grep -oP '\d+(?= passed)')
  bad=$(tail -n 1 "$logs/stage" | grep -oP '\d+(?= failed)')
  passed=$((passed + ${good:-0}))
  failed=$((failed + (${bad:-0} > status ? bad : status)))
  return "$status"
}

# begin NAME COMMAND...: runs the command in the background, for `stage TITLE collect NAME`.
begin() {
  {
    "${@:2}" >"$logs/$1" 2>&1
    echo "$? $SECONDS" >"$logs/$1.status"
  } &
}

collect() {
  local status end
  until [[ -s $logs/$1.status ]]; do sleep 0.2; done
  read -r status end <"$logs/$1.status"
  echo "It ran in the background until $end s."
  cat "$logs/$1"
  return "$status"
}

finish() {
  echo "== Done in $SECONDS s"
  echo "$passed passed, $failed failed"
  exit $((failed > 0))
}
