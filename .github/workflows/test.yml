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

  # The archive is built as for a release, so that it has Microsoft's console beside the binary.
  archive:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make dist
      - uses: actions/upload-artifact@v4
        with:
          name: windows-archive
          path: dist/ptyctl-windows-amd64.zip
          if-no-files-found: error
          retention-days: 1

  turns-windows:
    needs: archive
    strategy:
      fail-fast: false
      matrix:
        preset: [msys2, git-bash, pwsh, powershell, cmd]
        console: [bundled, system]
    runs-on: windows-latest
    timeout-minutes: 15
    defaults:
      run:
        shell: pwsh
    env:
      PRESET: ${{ matrix.preset }}
      CONSOLE: ${{ matrix.console }}
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: windows-archive
      - name: Unpack the archive, and choose the console
        run: |
          Expand-Archive ptyctl-windows-amd64.zip -DestinationPath .
          Set-Location ptyctl-windows-amd64
          if ($env:CONSOLE -eq 'system') { Remove-Item conpty.dll, OpenConsole.exe }
          $used = (./ptyctl.exe version --json | ConvertFrom-Json).console
          if ($used -ne $env:CONSOLE) { throw "the console is '$used', not '$env:CONSOLE'" }
      - name: ptyctl doctor --turns
        run: |
          [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)
          ./ptyctl-windows-amd64/ptyctl.exe doctor --turns $env:PRESET | Tee-Object -Variable table
          $status = $LASTEXITCODE
          @('```') + $table + '```' | Add-Content $env:GITHUB_STEP_SUMMARY
          exit $status

  turns-macos:
    strategy:
      fail-fast: false
      matrix:
        preset: [bash, zsh]
    runs-on: macos-latest
    timeout-minutes: 15
    env:
      PRESET: ${{ matrix.preset }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make build
      - name: Choose the system's shell, whatever Homebrew has
        run: bin/ptyctl config set "presets.$PRESET.executable" "/bin/$PRESET"
      - name: ptyctl doctor --turns
        run: |
          status=0
          table=$(bin/ptyctl doctor --turns "$PRESET") || status=$?
          printf '%s\n' '```' "$table" '```' | tee -a "$GITHUB_STEP_SUMMARY"
          exit "$status"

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
