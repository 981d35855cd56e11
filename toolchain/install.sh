# shellcheck shell=bash
# Finds or installs what ./dev needs: PATH first, then conda-forge, then rustup, cargo and npm. ./dev sources this.

rust_version=1.96.0
wasm=wasm32-unknown-unknown
tools=$PWD/.tools
conda=$(type -P micromamba || type -P mamba || type -P conda || true)
export PATH=$tools/bin:$PATH

has() { type -P "$@" >/dev/null; }
stop() { echo "$1" >&2 && exit 2; }
is_linux_x86() { [ "$(uname -sm)" = "Linux x86_64" ]; }

# Installs toolchain/GROUP.txt into .tools/GROUP, unless that has been done or there is nothing to do it with.
install_group() {
  local group=$1
  shift
  if [ -z "$conda" ] || cmp -s "toolchain/$group.txt" "$tools/$group/$group.txt"; then return; fi
  rm -rf "${tools:?}/$group"
  step "$conda" create --yes --quiet --override-channels --channel conda-forge \
    --prefix "$tools/$group" --file "toolchain/$group.txt" "$@"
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

has_rust() {
  has rustc && [ -d "$(rustc --print sysroot)/lib/rustlib/$wasm" ] &&
    printf '%s\n' "$rust_version" "$(rustc --version | cut -d' ' -f2)" | sort -CV
}

need_rust() {
  has cc || stop "Install a C compiler, which Rust links with, and run this again."
  if has_rust; then
    return
  elif [ -n "$conda" ]; then
    if is_linux_x86; then install_group rust --no-deps; else install_group rust; fi
    export PATH=$tools/rust/bin:$PATH CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=gcc
  elif has rustup; then
    step rustup toolchain install "$rust_version" --profile minimal --component clippy,rustfmt --target "$wasm"
    export RUSTUP_TOOLCHAIN=$rust_version
  else
    stop "Install rustup (https://rustup.rs) or micromamba, and run this again."
  fi
}

# The packages that FOLDER/package-lock.json lists.
need_node_modules() {
  need node node npm
  has npm || stop "Install Node.js 20 or later, or micromamba, and run this again."
  [ "$1/node_modules/.package-lock.json" -nt "$1/package-lock.json" ] || step npm --prefix "$1" ci
}

need_site_tools() {
  need_node_modules web
  need site trunk wasm-opt mdbook
  has trunk || step cargo install --locked --root "$tools" trunk --version 0.21.14
  has mdbook || step cargo install --locked --root "$tools" mdbook --version 0.5.2
}

# Trunk would download any other version than the one in Cargo.lock. Its default feature is TLS, which is slow to compile
# and which no test uses.
need_wasm_bindgen() {
  local version
  version=$(grep -A1 '^name = "wasm-bindgen"$' Cargo.lock | tail -n 1 | cut -d'"' -f2)
  [ "$(wasm-bindgen --version 2>/dev/null)" = "wasm-bindgen $version" ] ||
    CARGO_PROFILE_RELEASE_OPT_LEVEL=0 step cargo install --no-default-features --root "$tools" wasm-bindgen-cli --version "=$version"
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
