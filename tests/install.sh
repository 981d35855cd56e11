#!/usr/bin/env bash
# Installs the command from a git URL and from its packages, and uses each outside the checkout.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# A package does not have the workspace's profile. With the same setting, the two installs share their dependencies.
export CARGO_TARGET_DIR=$checkout/target/install CARGO_PROFILE_DEV_DEBUG=false

# The arguments go to `cargo install`.
install_and_use() {
  local home
  home=$(mktemp -d "$scratch/home.XXXXXX")
  cd "$home"
  cargo install --quiet --debug --root "$home" "$@"
  bin/plimsoll init demo --out demo
  bin/plimsoll check demo
  # The field table must have come along.
  sed 's/replicas/replica/' demo/k8s/deployment.yaml | { bin/plimsoll check - || true; } | grep 'did you mean'
}

install_and_use --locked --git "file://$checkout" plimsoll

cd "$checkout"
rm -rf "$CARGO_TARGET_DIR/package"
cargo package --quiet --allow-dirty --no-verify --package plimsoll-core --package plimsoll-builders --package plimsoll
for crate in "$CARGO_TARGET_DIR"/package/*.crate; do tar -xzf "$crate" -C "$scratch"; done
cd "$scratch"/plimsoll-[0-9]*
# The two libraries stand in for their releases in the registry. Every other crate stays as the package's lock file has it.
stand_ins=(
  --config "patch.crates-io.plimsoll-core.path='$(echo "$scratch"/plimsoll-core-*)'"
  --config "patch.crates-io.plimsoll-builders.path='$(echo "$scratch"/plimsoll-builders-*)'"
)
cargo update --quiet "${stand_ins[@]}" plimsoll-core plimsoll-builders
install_and_use --locked --path "$PWD" "${stand_ins[@]}"
