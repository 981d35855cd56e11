# Copy to .github/workflows/plimsoll-diff.yml.
# Set the repository variables PLIMSOLL_URL (where you keep the command's archive) and PLIMSOLL_SHA256 (its checksum).
name: plimsoll diff

on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  diff:
    runs-on: ubuntu-latest
    steps:
      # This checks out the pull request merged into its base, so the first parent is the base.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2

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

      - name: Show what changes
        run: |
          plimsoll diff HEAD^1 --format markdown > "$RUNNER_TEMP/diff.md"
          cat "$RUNNER_TEMP/diff.md" >> "$GITHUB_STEP_SUMMARY"

      # The token of a pull request from a fork cannot comment.
      - name: Comment on the pull request
        if: ${{ github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/diff.md" --edit-last --create-if-none
