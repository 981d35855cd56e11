# shellcheck shell=bash
# Finds or installs what ./dev needs: PATH first, then conda-forge, then rustup, cargo and npm. ./dev sources this.

rust_version=1.96.0
oldest_rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
wasm=wasm32-unknown-unknown
tools=$PWD/.tools
conda=$(type -P micromamba || type -P mamba || type -P conda || true)
from_conda_forge=(--yes --quiet --override-channels --channel conda-forge)
export PATH=$tools/bin:$PATH

has() { type -P "$@" >/dev/null; }
stop() { echo "$1" >&2 && exit 2; }
# is_at_least VERSION LEAST
is_at_least() { printf '%s\n' "$2" "$1" | sort -CV; }
is_linux_x86() { [ "$(uname -sm)" = "Linux x86_64" ]; }

# Installs toolchain/GROUP.txt into .tools/GROUP, unless that has been done or there is nothing to do it with.
install_group() {
  local group=$1
  shift
  if [ -z "$conda" ] || cmp -s "toolchain/$group.txt" "$tools/$group/$group.txt"; then return; fi
  rm -rf "${tools:?}/$group"
  step "$conda" create "${from_conda_forge[@]}" --prefix "$tools/$group" --file "toolchain/$group.txt" "$@"
  cp "toolchain/$group.txt" "$tools/$group/"
}

# need GROUP PROGRAM...: takes the group if one of its programs is not on PATH.
need() {
  local group=$1 program
  shift
  for program; do
    if ! has "$program"; then
      install_group "$group"
      PATH=$PATH:$tools/$group/bin
      return
    fi
  done
}

# has_rust VERSION: that one or a later one.
has_rust() { has rustc && is_at_least "$(rustc --version | cut -d' ' -f2)" "$1"; }
has_wasm_target() { [ -d "$(rustc --print sysroot)/lib/rustlib/$wasm" ]; }
need_c() { has cc || stop "Install a C compiler, which Rust links with, and run this again."; }

install_rust() {
  if [ -n "$conda" ]; then
    if is_linux_x86; then install_group rust --no-deps; else install_group rust; fi
    export PATH=$tools/rust/bin:$PATH CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=gcc
  elif has rustup; then
    rustup run "$rust_version" rustc --version >/dev/null 2>&1 ||
      step rustup toolchain install "$rust_version" --profile minimal --component clippy,rustfmt
    export RUSTUP_TOOLCHAIN=$rust_version
  else
    stop "Install rustup (https://rustup.rs) or micromamba, and run this again."
  fi
}

install_wasm_target() {
  if [ -n "$conda" ]; then
    step "$conda" install "${from_conda_forge[@]}" --prefix "$tools/rust" --no-deps "rust-std-$wasm=$rust_version"
  else
    step rustup target add "$wasm"
  fi
}

# Enough for the command alone. A Rust that ./dev has installed goes first, so that one compiler fills target/.
need_native_rust() {
  need_c
  if [ -d "$tools/rust" ] || ! has_rust "$oldest_rust"; then install_rust; fi
}

need_rust() {
  need_c
  if has_rust "$rust_version" && has_wasm_target; then return; fi
  install_rust
  has_wasm_target || install_wasm_target
}

has_node() { has npm && is_at_least "$(node --version 2>/dev/null)" v20.19; }

# An older Node.js may be on PATH, so the group's goes before it.
need_node() {
  if ! has_node; then
    install_group node
    PATH=$tools/node/bin:$PATH
  fi
}

# The packages that FOLDER/package-lock.json lists.
need_node_modules() {
  need_node
  has_node || stop "Install Node.js 20.19 or later, or micromamba, and run this again."
  [ "$1/node_modules/.package-lock.json" -nt "$1/package-lock.json" ] || step npm --prefix "$1" ci
}

# Without conda there is no wasm-opt, and the modules are only larger.
need_wasm_opt() { need site wasm-opt; }

# cargo_install CRATE VERSION: these programs have little to do, so they are not optimised and compile sooner.
# In target/release they would wait for the lock of a build that runs alongside.
cargo_install() {
  CARGO_PROFILE_RELEASE_OPT_LEVEL=0 step cargo install --root "$tools" --target-dir target/tools "$1" --version "=$2" "${@:3}"
}

need_mdbook() {
  need site mdbook
  has mdbook || cargo_install mdbook 0.5.2 --locked --no-default-features --features search
}

# It must be of the version in Cargo.lock. Its default feature is TLS, which is slow to compile and which no test uses.
need_wasm_bindgen() {
  local version
  version=$(grep -A1 '^name = "wasm-bindgen"$' Cargo.lock | tail -n 1 | cut -d'"' -f2)
  [ "$(wasm-bindgen --version 2>/dev/null)" = "wasm-bindgen $version" ] ||
    cargo_install wasm-bindgen-cli "$version" --no-default-features
}

need_clients() { need clients kubectl helm kustomize; }

has_python() { python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; }

# An older Python may be on PATH, so the group's goes before it.
need_python() {
  if ! has_python; then
    install_group python
    PATH=$tools/python/bin:$PATH
  fi
}

need_peers() {
  need peers nvim prometheus
  if ! has yaml-language-server; then
    need_node_modules toolchain
    PATH=$PATH:$PWD/toolchain/node_modules/.bin
  fi
}

need_cluster() {
  need_clients
  need cluster etcd etcdctl kube-apiserver kube-controller-manager
  need registry crane oras
}

can_package() { is_linux_x86 && [ -n "$conda" ]; }

# What goes into a release is never taken from PATH.
need_release_tools() {
  install_group portable
  install_group image
  need_clients
  need registry crane oras
}
