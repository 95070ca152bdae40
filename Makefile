.PHONY: demo test lint consumer other-go cross compat mutate soak torture bench bench-nakama

demo:
	go run ./examples/demo

test:
	go run ./internal/runtests -race -vet=off -timeout 14m ./...

lint:
	go vet ./...
	golangci-lint run ./...
	cd bench/nakama && go vet ./... && golangci-lint run --disable gocritic ./... # its rules load only in the root module

consumer:
	bash .ci/consumer

# The newest patch of each supported Go release. GOTOOLCHAIN fetches those that are not installed.
GO_RELEASES = go1.26.8 go1.27.5
INSTALLED_GO = $(shell go env GOVERSION | cut -d. -f1,2)
DATA_LAYER = . ./wire ./internal/... ./specs/data ./specs/frozen ./importers

other-go:
	for release in $(filter-out $(INSTALLED_GO).%,$(GO_RELEASES)); do \
		export GOTOOLCHAIN=$$release && go version && go vet ./... && (cd bench/nakama && go vet ./...) && \
		go run ./internal/runtests -vet=off $(DATA_LAYER) && $(MAKE) demo || exit 1; \
	done

cross:
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build ./...
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 go build ./...
	CGO_ENABLED=0 GOOS=linux GOARCH=arm64 go build ./...

# Needs Node.js. After this, `make test` runs the real ProfileStore too.
compat:
	cd compat/peer && npm ci --ignore-scripts
	go test ./compat/...

mutate:
	go run ./mutate

# The full counts: 5,000 seeds of each property of the data, 10,000 of each mixed scenario, and 50 of
# each story on each model.
soak:
	go test -count 1 -timeout 60m ./internal/shape -rapid.checks 5000
	go test -count 1 -timeout 60m ./sim/scenario -run TestMixedFaults -seeds 10000
	go test -count 1 -timeout 60m ./specs/economy -seeds 10000 -story-seeds 50

# These need PostgreSQL, and torture Valkey or Redis too: `source .ci/services`.
torture:
	go test -count 1 -timeout 20m -v ./specs/torture -run TestTorture -duration 10m

bench:
	go test -run '^$$' -bench . -benchtime 1x -timeout 60m ./bench

bench-nakama:
	cd bench/nakama && go test -run '^$$' -bench . -benchtime 1x -timeout 30m
