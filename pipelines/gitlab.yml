# A job to extend. docs/review.md lists its variables.
.hist-review:
  image: golang:1.26
  variables:
    HIST_REF: main
    HIST_COMMENT_KEY: $CI_JOB_NAME
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  cache:
    key: hist-binary
    paths:
      - .hist-bin/
    when: always
  script:
    - |
      command -v jq > /dev/null || { apt-get update -qq && apt-get install -qq --yes jq; }
      source=$(mktemp -d)
      git clone --quiet --depth 1 --branch "$HIST_REF" "${HIST_REPOSITORY:?set it to the URL of your copy of hist}" "$source"
      bin=$CI_PROJECT_DIR/.hist-bin/$(git -C "$source" rev-parse HEAD)
      if [ ! -x "$bin/hist" ]; then
        rm -rf "$CI_PROJECT_DIR/.hist-bin"
        go build -C "$source" -o "$bin/" ./cmd/hist
      fi
      PATH=$bin:$PATH "$source/pipelines/review" gitlab
