# pre-commit's Rust support cannot install one package of a workspace, so these use the plimsoll on PATH.
# Its `files` never matches a deleted file, so they always start, and the script passes over a commit with no manifest.
- id: plimsoll
  name: plimsoll check
  description: Checks agents' manifests against the deployment standard
  entry: packaging/pre-commit.sh check --allow-empty
  language: script
  always_run: true
  pass_filenames: false
- id: plimsoll-fix
  name: plimsoll fix
  description: Makes the safe fixes in agents' manifests
  entry: packaging/pre-commit.sh fix
  language: script
  always_run: true
  pass_filenames: false
