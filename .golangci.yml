version: "2"

run:
  build-tags: [integration, bench, soak, chaos]
  allow-parallel-runners: true

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/neap-stream/neap]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - forbidigo
    - gocritic
    - intrange
    - makezero
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - predeclared
    - revive
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    misspell:
      ignore-rules: [cancelled, cancelling]
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|After|AfterFunc|Sleep|Tick|NewTimer|NewTicker)$
          msg: decisions take the time from their event
    # The layers of docs/architecture.md: a package imports only the layers below its own.
    depguard:
      rules:
        records:
          list-mode: lax
          files: ["**/internal/batch/**", "**/internal/decimal/**", "**/internal/keygroup/**", "!$test"]
          allow: [github.com/neap-stream/neap/internal/decimal]
          deny: &nothing-of-neap
            - {pkg: github.com/neap-stream/neap, desc: belongs to the same or a higher layer}
        job-files:
          list-mode: lax
          files: ["**/internal/jobspec/**", "**/internal/expr/**", "**/internal/blobpath/**", "!$test"]
          allow:
            - github.com/neap-stream/neap/internal/blobpath
            - github.com/neap-stream/neap/internal/decimal
            - github.com/neap-stream/neap/internal/timefmt
            - github.com/neap-stream/neap/internal/batch
            - github.com/neap-stream/neap/internal/keygroup
            - github.com/neap-stream/neap/internal/suggest
          deny: *nothing-of-neap
        plan:
          list-mode: lax
          files: ["**/internal/plan/**", "!$test"]
          allow:
            - github.com/neap-stream/neap/internal/batch
            - github.com/neap-stream/neap/internal/keygroup
            - github.com/neap-stream/neap/internal/suggest
            - github.com/neap-stream/neap/internal/jobspec
            - github.com/neap-stream/neap/internal/expr
            - github.com/neap-stream/neap/internal/timefmt
          deny: *nothing-of-neap
        sdk:
          list-mode: strict
          files: ["**/pkg/sdk/**", "!$test"]
          allow: [$gostd, github.com/neap-stream/neap/pkg/sdk]
        protocol:
          list-mode: lax
          files: ["**/internal/protocol/**", "!$test"]
          allow: [github.com/neap-stream/neap/internal/keygroup]
          deny: *nothing-of-neap
        below-the-services:
          list-mode: lax
          files:
            - "**/internal/api/**"
            - "**/internal/artifact/**"
            - "**/internal/blob/**"
            - "**/internal/bus/**"
            - "**/internal/confine/**"
            - "**/internal/lease/**"
            - "**/internal/machine/**"
            - "**/internal/ops/**"
            - "**/internal/snapshot/**"
            - "**/internal/store/**"
          deny:
            - {pkg: github.com/neap-stream/neap/services, desc: only the top layer imports services}
            - &not-cli {pkg: github.com/neap-stream/neap/internal/cli, desc: belongs to a higher layer}
            - &not-local {pkg: github.com/neap-stream/neap/internal/local, desc: belongs to a higher layer}
        rest-gateway:
          list-mode: lax
          files: ["**/services/restgateway/**"]
          allow: [github.com/neap-stream/neap/services/restgateway]
          deny: &no-other-service
            - {pkg: github.com/neap-stream/neap/services, desc: no service imports another}
            - *not-cli
            - *not-local
        dispatcher:
          list-mode: lax
          files: ["**/services/dispatcher/**"]
          allow: [github.com/neap-stream/neap/services/dispatcher]
          deny: *no-other-service
        jobmaster:
          list-mode: lax
          files: ["**/services/jobmaster/**"]
          allow: [github.com/neap-stream/neap/services/jobmaster]
          deny: *no-other-service
        taskmanager:
          list-mode: lax
          files: ["**/services/taskmanager/**"]
          allow: [github.com/neap-stream/neap/services/taskmanager]
          deny: *no-other-service
  exclusions:
    presets: [std-error-handling]
    rules:
      # Only the pure decision code is barred from the clock.
      - path-except: (services/(dispatcher|jobmaster)/|services/taskmanager/internal/worker/|internal/lease/)
        linters: [forbidigo]
      - path: _test\.go
        linters: [forbidigo]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
