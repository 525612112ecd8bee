# Narrow a run with, for example: make test PACKAGES=./ptycore TESTFLAGS='-v -run Close'
PACKAGES ?= ./...
TESTFLAGS ?=
WINE ?= wine
FUZZTIME ?= 10m
SOAKTIME ?= 10m
# Most tests wait for other processes, so more run at once than a small machine has cores.
PARALLEL ?= -p 4 -parallel 6
# Packages start in the order given, and these would otherwise run alone at the end.
SLOWEST_FIRST = $(if $(filter ./...,$(PACKAGES)),./ptycore ./cmd/ptyctl ./sshsess ./harness ./harness/client ./internal/rig/trial) $(PACKAGES)

.PHONY: build dist test test-large test-hosts test-wine compat bench soak fuzz lint vet clean

build:
	CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o bin/ ./cmd/ptyctl

dist:
	.ci/dist

# Needs only Go. A test that needs another program skips without it, and -v says why.
test:
	go test -short $(PARALLEL) $(TESTFLAGS) $(SLOWEST_FIRST)

# What `make test` skips or shrinks to save time: gigabytes of output, the browser, containers and more.
test-large: PARALLEL = -p 1 -parallel 3
test-large:
	pattern=$$(.ci/large-tests) && go test -run "$$pattern" -timeout 20m $(PARALLEL) $(TESTFLAGS) $(SLOWEST_FIRST)

# What a model is shown in the real claude, codex and gemini, which must be on PATH. Needs root
# on Linux, to run them with no network. See docs/mcp.md.
test-hosts: build
	PTYCTL_TEST_HOSTS=1 go test -count=1 $(TESTFLAGS) ./internal/rig/hosts

# The Windows build's tests, on Linux. See docs/windows.md.
test-wine:
	WINE='$(WINE)' GOOS=windows GOARCH=amd64 go test -exec "'$$PWD/.ci/wine-exec'" $(TESTFLAGS) $(PACKAGES)

# Fails on a break of the last release. See docs/compatibility.md.
# grep fails unless the test passed, so a test that was skipped or renamed fails too.
compat:
	go -C .ci/apidiff test .
	go -C .ci/apidiff run . ../.. ../../testdata/released/go
	@out=$$(go test ./cmd/ptyctl -count=1 -v -run '^TestReleasedSurfaceIsKept$$'); \
		printf '%s\n' "$$out"; printf '%s\n' "$$out" | grep -q '^--- PASS: TestReleasedSurfaceIsKept '

# Each target in turn, for FUZZTIME. A failing input lands in internal/vt/testdata/fuzz.
fuzz:
	@for target in $$(go test -list '^Fuzz' ./internal/vt | grep '^Fuzz'); do \
		go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) $(TESTFLAGS) ./internal/vt || exit; \
	done

# Each beside its peer, on Linux with tmux. See docs/performance.md.
bench:
	go test ./internal/rig/trial -run '^$$' -bench '^Benchmark(Echo|OpenVsTmux|LongSession|ThousandIdleSessions)$$' -benchtime 500x
	go test ./internal/rig/trial -run '^$$' -bench '^BenchmarkEvent$$' -benchtime 200x
	go test ./internal/rig/trial -run '^$$' -bench Subscriber -benchtime 1x
	go test ./internal/rig/trial -run '^$$' -bench Question -benchtime 50x
	go test ./internal/rig/trial -run '^$$' -bench BesideAFlood -benchtime 15x
	go test ./internal/rig/trial -run '^$$' -bench '^Benchmark(Drawing|Search|Flood|KeptFlood)$$' -benchtime 7x -timeout 0
	go test ./internal/rig/trial -run '^$$' -bench RemoteSend -benchtime 30x
	go test ./internal/rig/trial -run '^$$' -bench 'Remote(Flood|Daemons|Turns)' -benchtime 1x -timeout 0
	go test -p 1 ./oneshot ./ptycore ./sshsess -run '^$$' -bench .

soak:
	go test ./internal/rig/trial -run Soak -v -count=1 -timeout 0 -soak $(SOAKTIME)

# A cache for each checkout: golangci-lint stores findings by a file's content but with its path,
# so another checkout's come back without the nolint comments and exclusions that go by path.
lint: export GOLANGCI_LINT_CACHE = $(shell go env GOCACHE)-lint/$(firstword $(shell pwd | cksum))
lint:
	@status=0; for os in linux darwin windows; do \
		echo "lint $$os"; \
		CGO_ENABLED=0 GOOS=$$os golangci-lint run $(PACKAGES) || status=1; \
	done; (cd .ci/apidiff && golangci-lint run) || status=1; exit $$status

vet:
	@for os in linux darwin windows freebsd; do for arch in amd64 arm64; do \
		echo "build and vet $$os/$$arch"; \
		export CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch; \
		go build -o /dev/null $(PACKAGES) && go vet $(PACKAGES) || exit; \
	done; done

clean:
	rm -rf bin dist
