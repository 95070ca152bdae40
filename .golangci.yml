version: "2"
run:
  timeout: 10m
  allow-parallel-runners: true
linters:
  default: standard
  enable: [depguard, errorlint, forbidigo, gocritic, lll, misspell, nolintlint, unconvert, unparam]
  settings:
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$
          msg: take time from the runtime
        - pattern: ^context\.(WithTimeout|WithTimeoutCause|WithDeadline|WithDeadlineCause|AfterFunc)$
          msg: take deadlines from the runtime
        - pattern: ^(rand\.[A-Z].*|uuid\.(New|NewString|NewRandom|NewV7))$
          msg: take randomness from the runtime
        - pattern: ^services\.(DataStore\.(Put|Delete)|Backend\.PutAll)$
          msg: write keys through commit.Commit
        - pattern: ^commit\.Commit$
          msg: protocol belongs in the packages under internal
    lll:
      line-length: 120
      tab-width: 4
    gocritic:
      disable-all: true
      enabled-checks: [badCall, badCond, dupArg, dupBranchBody, dupCase, dupSubExpr, offBy1, sloppyLen]
    depguard:
      rules:
        # The order is that of the table in CONTRIBUTING.md, from the bottom up.
        json:
          files: ["**/internal/{outline,delta,pack,align,repair,shape}/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/keepblox-go/keepblox/internal/align
            - github.com/keepblox-go/keepblox/internal/delta
            - github.com/keepblox-go/keepblox/internal/outline
            - github.com/keepblox-go/keepblox/internal/pack
            - github.com/keepblox-go/keepblox/internal/repair
          deny: [{pkg: github.com/keepblox-go/keepblox, desc: these know only JSON and Go values}]
        wire:
          files: ["**/wire/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/keepblox-go/keepblox/internal/delta
            - github.com/keepblox-go/keepblox/internal/errs
            - github.com/keepblox-go/keepblox/internal/names
            - github.com/keepblox-go/keepblox/internal/pack
          deny: [{pkg: github.com/keepblox-go/keepblox, desc: "wire imports only errors, names and raw JSON"}]
        services:
          files: ["**/services/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/keepblox-go/keepblox/wire
            - github.com/keepblox-go/keepblox/services
            - github.com/keepblox-go/keepblox/internal/errs
            - github.com/keepblox-go/keepblox/internal/names
          deny: [{pkg: github.com/keepblox-go/keepblox, desc: "services import only wire, errors and names"}]
        internal:
          files:
            - "**/internal/{errs,names,jsonpatch,conform,codec,transact,typed,scores}/**"
            - &raw "**/internal/{task,visit,mailbox,liveness,registry,ops,notice,commit,catalog,once,mail,trade,loan,lease,offline,operator}/**"
            - "!$test"
          list-mode: lax
          allow: &below-actors
            - github.com/keepblox-go/keepblox/wire
            - github.com/keepblox-go/keepblox/services$
            - github.com/keepblox-go/keepblox/internal
          deny: [{pkg: github.com/keepblox-go/keepblox, desc: internal packages import only services and wire}]
        raw:
          files: [*raw]
          deny:
            - {pkg: github.com/keepblox-go/keepblox/internal/codec, desc: these work on raw records}
            - {pkg: github.com/keepblox-go/keepblox/internal/typed, desc: these work on raw records}
        actors:
          files: ["**/actors/**", "!$test"]
          list-mode: lax
          allow: *below-actors
          deny: [{pkg: github.com/keepblox-go/keepblox, desc: "actors import only internal packages, services and wire"}]
        supervisor:
          files: ["**/supervisor/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/keepblox-go/keepblox/wire
            - github.com/keepblox-go/keepblox/services$
            - github.com/keepblox-go/keepblox/internal
          deny: [{pkg: github.com/keepblox-go/keepblox, desc: the supervisor knows profiles only as registry.Session}]
        root:
          files: ["${base-path}/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/keepblox-go/keepblox/wire
            - github.com/keepblox-go/keepblox/services$
            - github.com/keepblox-go/keepblox/internal
            - github.com/keepblox-go/keepblox/actors
            - github.com/keepblox-go/keepblox/supervisor
          deny: [{pkg: github.com/keepblox-go/keepblox, desc: the root package imports no back end}]
        users:
          files: ["**/sim/**", "**/specs/**", "**/bench/**", "**/examples/**", "**/hosts/**", "**/cmd/**", "**/compat/**"]
          deny:
            - {pkg: github.com/keepblox-go/keepblox/actors, desc: use the public API}
            - {pkg: github.com/keepblox-go/keepblox/internal/commit, desc: use the public API}
            - {pkg: github.com/keepblox-go/keepblox/internal/ops, desc: use the public API}
            - {pkg: github.com/keepblox-go/keepblox/internal/task, desc: use the public API}
            - {pkg: github.com/keepblox-go/keepblox/supervisor, desc: use the public API}
        admin:
          files: ["**/admin/**", "!$test"]
          deny:
            - {pkg: github.com/keepblox-go/keepblox/sim, desc: admin does not depend on the simulator}
            - {pkg: github.com/keepblox-go/keepblox/internal/lease, desc: protocol belongs in internal/operator}
            - {pkg: github.com/keepblox-go/keepblox/internal/once, desc: protocol belongs in internal/operator}
  exclusions:
    presets: [std-error-handling]
    rules:
      # The JSON library's current name for the option is newer than the linter.
      - text: unknown `embed` tag option
        linters: [staticcheck]
      # Only the code that the simulator drives must take everything from the runtime.
      - path-except: >-
          ^([^/]+|(actors|supervisor|internal/(task|visit|mailbox|liveness|registry|ops|notice|commit|catalog|once|mail|trade|loan|lease|offline|operator|transact|typed|scores))/.+)\.go$
        text: from the runtime
        linters: [forbidigo]
      # Apart from the one commit path, only back ends and their stand-ins touch the data store.
      - path: (^|/)(internal/commit/write\.go|services/|sim/|internal/fleettest/)
        text: write keys through
        linters: [forbidigo]
      - path: (^|/)(internal/|actors/write\.go)
        text: protocol belongs in the packages
        linters: [forbidigo]
      - path: _test\.go$
        linters: [forbidigo]
issues:
  max-same-issues: 0
formatters:
  enable: [gofmt]
