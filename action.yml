name: hist review
description: Judge Pulumi previews against each stack's history, and keep one pull-request comment up to date.
inputs:
  previews:
    description: Files with the output of `pulumi preview --diff`, one name or pattern on each line.
    default: ""
  fail-on:
    description: Verdicts that fail the step, such as `destructive,reverts`.
    default: ""
  min-severity:
    description: Lets steps below `warning` or `critical` pass fail-on.
    default: ""
  all-stacks:
    description: Ingest every stack of the backend first, so that the readers of each output are known.
    default: "false"
  working-directory:
    description: Where hist runs, and where the previews are looked for.
    default: "."
  comment:
    description: Post the review on the pull request. The job needs the right to write to pull requests.
    default: "true"
  comment-key:
    description: Tells apart the comments of several reviews on one pull request.
    default: ${{ github.job }}
  token:
    description: The token that posts the comment.
    default: ${{ github.token }}
  comment-author:
    description: The login that the token posts as. Only its comments are updated.
    default: github-actions[bot]
  install-only:
    description: Only put hist on PATH, for later steps.
    default: "false"
runs:
  using: composite
  steps:
    - name: Identify the source of hist
      id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find go.mod go.sum cmd index ingest internal query -type f -exec git hash-object {} + | sort | git hash-object --stdin)
        echo "key=hist-$RUNNER_OS-$RUNNER_ARCH-$hash" >> "$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/hist-bin" >> "$GITHUB_PATH"
    - id: built
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/hist-bin
        key: ${{ steps.source.outputs.key }}
    - if: steps.built.outputs.cache-hit != 'true'
      uses: actions/setup-go@v5
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - name: Build hist
      if: steps.built.outputs.cache-hit != 'true'
      shell: bash
      run: go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/hist-bin/" ./cmd/hist
    - if: steps.built.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/hist-bin
        key: ${{ steps.source.outputs.key }}
    - name: Review
      if: inputs.install-only != 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        HIST_PREVIEWS: ${{ inputs.previews }}
        HIST_FAIL_ON: ${{ inputs.fail-on }}
        HIST_MIN_SEVERITY: ${{ inputs.min-severity }}
        HIST_ALL_STACKS: ${{ inputs.all-stacks }}
        HIST_COMMENT: ${{ inputs.comment }}
        HIST_COMMENT_KEY: ${{ inputs.comment-key }}
        HIST_COMMENT_AUTHOR: ${{ inputs.comment-author }}
        HIST_TOKEN: ${{ inputs.token }}
      run: '"$GITHUB_ACTION_PATH/pipelines/review" github'
