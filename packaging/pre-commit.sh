#!/usr/bin/env sh
# The pre-commit hooks: runs plimsoll with these arguments, unless a commit is being made that changes or deletes nothing that it reads.

# git sets this variable for a commit's hooks. Without it, as under `pre-commit run --all-files`, what is staged does not matter.
if [ -n "${GIT_INDEX_FILE:-}" ] && git diff --cached --quiet -- \
  '*.yaml' '*.yml' '*.json' '*.env' '*.env.*' '*.properties' '*.tpl' '*.tmpl' '*.gotmpl' '*.j2' '*templates/*' '*Kustomization'; then
  exit 0
fi
exec plimsoll "$@"
