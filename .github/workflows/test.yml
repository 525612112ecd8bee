name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        # A test that needs one of these programs fails without it, instead of skipping.
        include:
          - os: ubuntu-latest
            required: bash,zsh,dash,pwsh
          - os: macos-latest
            required: bash,zsh,pwsh
          - os: windows-latest
            required: cmd,pwsh,msys2,msys64
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - if: runner.os == 'Linux'
        run: sudo apt-get update -qq && sudo apt-get install -y -qq zsh fish ksh mksh tcsh openssh-server
      - if: runner.os == 'macOS'
        run: brew install fish
      - run: go test ./...
        env:
          PTYCTL_TEST_STRICT: ${{ matrix.required }}

  check:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go mod tidy -diff
      - run: make build vet compat

  lint:
    strategy:
      fail-fast: false
      matrix:
        goos: [linux, darwin, windows]
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: golangci/golangci-lint-action@v8
        with:
          version: v2.12
        env:
          GOOS: ${{ matrix.goos }}
