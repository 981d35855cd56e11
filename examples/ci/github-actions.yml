# Copy to .github/workflows/plimsoll.yml.
# Set the repository variables PLIMSOLL_URL (where you keep the command's archive) and PLIMSOLL_SHA256 (its checksum).
# Overlays and charts need kustomize and Helm, which GitHub's Ubuntu runners have.
name: plimsoll

on:
  pull_request:
  push:
    branches: [main]

permissions:
  actions: read
  contents: read
  security-events: write

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5

      - name: Install plimsoll
        env:
          PLIMSOLL_URL: ${{ vars.PLIMSOLL_URL }}
          PLIMSOLL_SHA256: ${{ vars.PLIMSOLL_SHA256 }}
        run: |
          cd "$(mktemp -d)"
          curl --fail --silent --show-error --location --output archive "$PLIMSOLL_URL"
          echo "$PLIMSOLL_SHA256  archive" | sha256sum --check
          tar --extract --gzip --strip-components=1 --file archive
          echo "$PWD" >> "$GITHUB_PATH"

      # Without code scanning, leave out this step and the last.
      - name: Write the report for code scanning
        run: plimsoll check --format sarif > plimsoll.sarif || test $? -eq 1

      - name: Check the manifests
        run: plimsoll check --format github

      - name: Upload the report
        if: ${{ !cancelled() && hashFiles('plimsoll.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: plimsoll.sarif
          category: plimsoll
