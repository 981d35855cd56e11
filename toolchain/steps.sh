# shellcheck shell=bash
# How ./dev runs its steps and reports on them. ./dev sources this.

step() {
  local start=$SECONDS
  printf '\n==> %s\n' "$*" >&2
  "$@"
  printf '<== %d s: %s\n' $((SECONDS - start)) "$*" >&2
}

# alongside BACKGROUND FOREGROUND: the first gets the processor time that the second leaves, and its output comes last.
# If the second fails, that output is dropped, so that the failure ends the log.
alongside() {
  background_log=$(mktemp)
  set -m
  (sh -c 'renice -n 10 -p $PPID' >/dev/null; "$1") </dev/null >"$background_log" 2>&1 &
  background=$!
  set +m
  trap 'kill -- "-$background" 2>/dev/null || true; rm "$background_log"' EXIT
  "$2"
  local status=0
  wait "$background" || status=$?
  trap - EXIT
  cat "$background_log"
  rm "$background_log"
  return "$status"
}

# Under CI, leaving something out is a failure.
skip() {
  echo "SKIPPED: $1" >&2
  [ "${CI:-}" != true ] || exit 1
}

# try COMMAND...: sets `status`. With `COMMAND || …`, a function would go on after a failure inside it.
try() {
  set +e
  (set -e; "$@")
  status=$?
  set -e
}

# progress WHAT COMMAND...: a line when it starts, which ends with its time. The command's output is shown only if it fails.
progress() {
  local start=$SECONDS log=target/dev.log status
  mkdir -p target
  printf '%s... ' "$1"
  try "${@:2}" </dev/null >"$log" 2>&1
  if [ "$status" -ne 0 ]; then
    echo failed
    tail -n 40 "$log" >&2
    stop "The whole output of that step is in $log."
  fi
  echo "$((SECONDS - start)) s"
}
