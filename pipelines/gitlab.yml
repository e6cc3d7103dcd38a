# A job to extend. docs/ci.md lists its variables. Any image with Pulumi, git, curl and Go will do.
.hist-review:
  image:
    name: pulumi/pulumi
    entrypoint: [""]
  variables:
    GIT_DEPTH: "0" # a shallow clone cannot tell a stale branch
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
      commit=$(git -C "$source" rev-parse HEAD)
      [ -d "$CI_PROJECT_DIR/.hist-bin/$commit" ] || rm -rf "$CI_PROJECT_DIR/.hist-bin"
      bin=$CI_PROJECT_DIR/.hist-bin/$commit/$(uname -s)-$(uname -m)
      [ -x "$bin/hist" ] || GOTOOLCHAIN=auto CGO_ENABLED=0 go build -C "$source" -o "$bin/" ./cmd/hist
      PATH=$bin:$PATH "$source/pipelines/review" gitlab
