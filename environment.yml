# The toolchain that ./dev installs into .tools/ when a program is missing.
name: plimsoll
channels:
  - conda-forge
dependencies:
  - rust=1.96.0
  - rust-std-wasm32-unknown-unknown=1.96.0
  - trunk=0.21
  - binaryen=121
  - mdbook
  - nodejs=22
  - shellcheck
  - kubernetes-server=1.34.3
  - kubernetes-client=1.34.3
  - etcd=3.4.16
  - kubernetes-helm
  - kustomize
  - opa
  - conftest
