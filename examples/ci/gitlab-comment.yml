# Add to .gitlab-ci.yml.
# Set the CI/CD variables PLIMSOLL_URL (where you keep the command's archive), PLIMSOLL_SHA256 (its checksum), and
# COMMENT_TOKEN (a masked project access token with the role Reporter and the scope api).
plimsoll-diff:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  image: buildpack-deps:stable-scm
  before_script:
    - |
      cd "$(mktemp -d)"
      curl --fail --silent --show-error --location --output archive "$PLIMSOLL_URL"
      echo "$PLIMSOLL_SHA256  archive" | sha256sum --check
      tar --extract --gzip --strip-components=1 --file archive
      export PATH="$PWD:$PATH"
      cd "$CI_PROJECT_DIR"
  script:
    # A pipeline for merged results has the target's commit in it. Any other starts where the branch parted from the target.
    - base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
    - git fetch --depth=1 origin "$base"
    - plimsoll diff "$base" --format markdown > plimsoll-diff.md
    - >-
      curl --fail --silent --show-error --output /dev/null --header "PRIVATE-TOKEN: $COMMENT_TOKEN"
      --data-urlencode body@plimsoll-diff.md
      "$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
