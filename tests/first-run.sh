#!/usr/bin/env bash
# Runs `./dev install` and `./dev run` in a copy of the checkout that has no tools yet. Uses what each gives, and weighs what they install.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
budget_mb=1450
path_with_tools=$PATH

fail() { cat "$scratch/log" && echo "$1" >&2 && exit 1; }

only_installed() {
  local group
  for group in .tools/*; do
    [[ ! -e $group || " $* " == *" ${group#.tools/} "* ]] || fail "It installed $group, which it does not use."
  done
}

copy_checkout() {
  mkdir -p "$scratch/copy/.tools"
  tar --create --directory "$checkout" --exclude={./.git,./.tools,./target,./dist,./release,node_modules} . |
    tar --extract --directory "$scratch/copy"
  cd "$scratch/copy"
  PATH=$(tr : '\n' <<<"$PATH" | grep -vF "$checkout/" | paste -sd: -)
}

install_the_command() {
  # Other suites test the optimised command, which takes minutes longer to build.
  CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off PREFIX=$scratch/prefix ./dev install >"$scratch/log" 2>&1 ||
    fail "./dev install failed."
  only_installed rust
  [[ ! -e web/node_modules && ! -e .tools/rust/lib/rustlib/wasm32-unknown-unknown ]] || fail "It installed tools for the site."
  (cd "$scratch/prefix" && bin/plimsoll init demo --out demo && bin/plimsoll check demo)
}

# It is stopped once the manual is there. The steps after that are those of `./dev build`.
serve_the_playground() {
  # wasm-bindgen is weighed too, but it would take minutes to compile again.
  [ ! -d "$checkout/.tools/bin" ] || cp -r "$checkout/.tools/bin" .tools/
  : >"$scratch/log"
  set -m
  PORT=0 ./dev run >"$scratch/log" 2>&1 &
  run=$!
  set +m
  trap 'kill -- "-$run" 2>/dev/null || true; wait; rm -rf "$scratch"' EXIT
  until grep -q 'Building the command' "$scratch/log"; do
    kill -0 "$run" 2>/dev/null || fail "./dev run ended before it had built the manual."
    sleep 1
  done
  only_installed rust node site bin
  PATH=$path_with_tools PLAYGROUND=$(grep -om1 'http://[0-9.:]*/' "$scratch/log") npm --prefix "$checkout/web" run test:first-run
}

copy_checkout
install_the_command
serve_the_playground
du -smc .tools/* web/node_modules | tee "$scratch/sizes"
[ "$(tail -n 1 "$scratch/sizes" | cut -f1)" -le $budget_mb ] || fail "./dev run installs more than $budget_mb MB."
