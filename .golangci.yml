version: "2"

run:
  # Several checkouts may be linted at once.
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      # Unchecked Close, Flush, Remove and printing.
      - std-error-handling
    rules:
      # Names explain themselves; a comment is for what a name cannot say.
      - linters: [revive]
        text: "^exported: .* should have comment"
      # The tests of the rules write their histories in the words of package testhistory.
      - path: ^query/internal/.*_test\.go$
        text: "should not use dot imports"

formatters:
  enable:
    - gofumpt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/stackhist/hist

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
