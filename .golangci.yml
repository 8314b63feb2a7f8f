version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - predeclared
    - revive
    - testifylint
    - thelper
    - unconvert
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        library:
          files: ["!**/cmd/**"]
          deny:
            - pkg: github.com/spf13
              desc: library packages do not import the command's dependencies
        table:
          files: ["**/hashmap/gpu/*.go"]
          deny:
            - pkg: github.com/golattice/go-lattice/internal/backend
              desc: the back ends are built on the table, not the table on them
        shipped:
          files: ["!$test", "!**/internal/testkit/**"]
          deny:
            - pkg: github.com/stretchr/testify
              desc: for tests only
            - pkg: github.com/golattice/go-lattice/internal/testkit
              desc: for tests only
    errcheck:
      exclude-functions:
        # Files that are closed this way were only read. Printing goes to standard
        # error, or through a buffer whose Flush is checked.
        - (*os.File).Close
        - (*github.com/golattice/go-lattice/internal/tensorfile.File).Close
        - fmt.Fprintf
        - fmt.Fprintln
    thelper:
      test:
        begin: false
      tb:
        begin: false
  exclusions:
    rules:
      # avo is designed to be read as assembly, through dot imports.
      - path: _gen/
        text: dot-imports|ST1001

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/golattice/go-lattice

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
