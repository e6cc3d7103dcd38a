name: hist review
description: Run a Pulumi preview, judge it against the stack's history, and keep one pull-request comment up to date.
inputs:
  stack:
    description: The stack to preview, as Pulumi takes it.
    default: ""
  preview-args:
    description: Arguments for `pulumi preview`, with spaces between them and no quotes.
    default: --refresh
  previews:
    description: Saved previews to review instead of running one, with one name or pattern on each line.
    default: ""
  fail-on:
    description: Risks or verdicts that fail the step, or `none`. The default is `risk`, and `none` for saved previews.
    default: ""
  min-severity:
    description: Lets steps below `warning` or `critical` pass fail-on.
    default: ""
  all-stacks:
    description: Ingest every stack of the backend first.
    default: "false"
  working-directory:
    description: The folder of the Pulumi project, where saved previews are also looked for.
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
        # The job's own Go, which its Pulumi program may need, stays on PATH if it can fetch a newer one.
        [ -z "$(cd / && go env GOTOOLCHAIN 2> /dev/null)" ] || echo "has-go=true" >> "$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/hist-bin" >> "$GITHUB_PATH"
    - id: built
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/hist-bin
        key: ${{ steps.source.outputs.key }}
    - if: steps.built.outputs.cache-hit != 'true' && steps.source.outputs.has-go != 'true'
      uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - name: Build hist
      if: steps.built.outputs.cache-hit != 'true'
      shell: bash
      run: GOTOOLCHAIN=auto go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/hist-bin/" ./cmd/hist
    - if: steps.built.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/hist-bin
        key: ${{ steps.source.outputs.key }}
    - name: Review
      if: inputs.install-only != 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        HIST_STACK: ${{ inputs.stack }}
        HIST_PREVIEW_ARGS: ${{ inputs.preview-args }}
        HIST_PREVIEWS: ${{ inputs.previews }}
        HIST_FAIL_ON: ${{ inputs.fail-on }}
        HIST_MIN_SEVERITY: ${{ inputs.min-severity }}
        HIST_ALL_STACKS: ${{ inputs.all-stacks }}
        HIST_COMMENT: ${{ inputs.comment }}
        HIST_COMMENT_KEY: ${{ inputs.comment-key }}
        HIST_COMMENT_AUTHOR: ${{ inputs.comment-author }}
        HIST_TOKEN: ${{ inputs.token }}
      run: '"$GITHUB_ACTION_PATH/pipelines/review" github'
