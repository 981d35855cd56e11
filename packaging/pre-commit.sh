#!/usr/bin/env sh
# The pre-commit hooks: runs plimsoll with these arguments, unless the commit touches no file of a kind that manifests are made of.

# git sets this variable for a commit's hooks. Without it, as under `pre-commit run --all-files`, what is staged does not matter.
if [ -n "${GIT_INDEX_FILE:-}" ] && git diff --cached --quiet -- \
  '*.yaml' '*.yml' '*.json' '*.env' '*.env.*' '*.properties' '*.tpl' '*.tmpl' '*.gotmpl' '*.j2' \
  '*.ini' '*.toml' '*.sh' '*.tgz' '*templates/*' '*Kustomization'; then
  exit 0
fi
exec plimsoll "$@"
