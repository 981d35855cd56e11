#!/usr/bin/env bash
# Copies the version in Cargo.toml's [workspace.package] to each other file that must spell it out.
# With --check it writes nothing, and fails if one differs.
set -euo pipefail
cd "$(dirname "$0")/.."

version=$(sed -n 's/^version = "\(.*\)"$/\1/p' Cargo.toml)
number='[0-9]+\.[0-9]+\.[0-9]+(-[a-z]+\.[0-9]+)?'
mode=${1:-}

# spell BEFORE FILE...: a version stands after each match of the pattern BEFORE.
spell() {
  local file spelled
  for file in "${@:2}"; do
    spelled=$(sed -E "s#($1)$number#\1$version#g" "$file")
    if [ "$spelled" = "$(cat "$file")" ]; then
      continue
    elif [ "$mode" = --check ]; then
      echo "$file names another version than $version: run ./dev generate" >&2
      exit 1
    fi
    printf '%s\n' "$spelled" >"$file"
  done
}

spell '^plimsoll-[a-z]+ = .* version = "' Cargo.toml
spell '^(appV|v)ersion: ' operator/chart/Chart.yaml
spell 'plimsoll[a-z-]*[-:]v?|\.oci\.tar:' README.md docs/*.md docs/*/*.md cli/src/args.rs
