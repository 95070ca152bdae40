.PHONY: demo demo-dragonfly test lint consumer other-go cross compat mutate soak torture bench bench-commits bench-nakama \
	bench-dragonfly

demo:
	go run ./examples/demo

demo-dragonfly:
	go run -C hosts/dragonfly ./demo

# Whatever the root module requires is in users' module graphs, so tests that need more are in modules of their own.
TEST_MODULES = specs/torture services/opencloud/contract examples/browser
MODULES = . $(TEST_MODULES) hosts/dragonfly bench/nakama

# The race detector needs a build of its own and slows tests up to tenfold. So `make test` uses it on the packages whose
# tests run goroutines against each other, and `make soak` on all.
CONCURRENT = . ./services/... ./internal/task ./internal/mailbox ./internal/codec ./specs/concurrent ./specs/backends
SERIAL = $(filter-out $(shell go list $(CONCURRENT)),$(shell go list ./...))
RUNTESTS = go run ./internal/runtests
RACE = -race -vet=off -timeout 14m

# The root module goes first, because its tests record the traffic that services/opencloud/contract checks.
test:
	@traffic=$$(mktemp -d) || exit 1; trap 'rm -rf "$$traffic"' EXIT; status=0; \
	export KEEPBLOX_OPENCLOUD_TRAFFIC=$$traffic; \
	$(RUNTESTS) $(RACE) $(CONCURRENT) || status=1; \
	for module in $(TEST_MODULES); do $(RUNTESTS) -C $$module $(RACE) ./... || status=1; done; \
	export CGO_ENABLED=0; \
	$(RUNTESTS) -vet=off -timeout 14m $(SERIAL) || status=1; \
	$(RUNTESTS) -C hosts/dragonfly -vet=off -parallel 4 ./... || status=1; \
	exit $$status

lint:
	go test -count 1 ./internal/rules
	for module in $(MODULES); do (cd $$module && go vet ./... && golangci-lint run ./...) || exit 1; done

consumer:
	bash .ci/consumer

# The newest patch of each supported Go release. GOTOOLCHAIN fetches those that are not installed.
GO_RELEASES = go1.26.8 go1.27.5
INSTALLED_GO = $(shell go env GOVERSION | cut -d. -f1,2)

# What depends most on the Go release is the code that encodes and copies data.
OTHER_GO_TESTS = . ./wire ./internal/... ./specs/frozen ./importers

other-go:
	for release in $(filter-out $(INSTALLED_GO).%,$(GO_RELEASES)); do \
		export GOTOOLCHAIN=$$release && go version || exit 1; \
		go build ./... && $(RUNTESTS) -vet=off -timeout 30m $(OTHER_GO_TESTS) && $(MAKE) demo || exit 1; \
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
	go test -count 1 -timeout 60m ./internal/shape -rapid.checks 5000 -schema.seeds 1500
	go test -count 1 -timeout 60m ./sim/scenario -run TestMixedFaults -seeds 10000
	go test -count 1 -timeout 60m ./specs -seeds 3
	go test -count 1 -timeout 60m ./specs/data -run LongSessions -seeds 5000
	go test -count 1 -timeout 60m ./specs/economy -seeds 10000 -story-seeds 50
	CGO_ENABLED=1 go test -race -count 1 -p 1 -timeout 30m ./...
	CGO_ENABLED=1 go test -C hosts/dragonfly -race -count 5 -timeout 30m .
	$(MAKE) other-go OTHER_GO_TESTS=./...

# These need PostgreSQL, and torture Valkey or Redis too: `source .ci/services`.
torture:
	go test -C specs/torture -count 1 -timeout 20m -v -run TestTorture -duration 10m

bench:
	go test -run '^$$' -bench . -benchtime 1x -timeout 60m ./bench

BENCH = go test -run '^$$' -benchtime 1x -timeout 30m

# The part of `make bench` that shows what commits, beats and open profiles cost.
bench-commits:
	$(BENCH) ./bench -bench 'LoneSaver|Footprint|JoinAndRelease|LoadAfterCrash|LongSession|WriteVersionBeats'
	$(BENCH) ./bench -bench 'OpenProfiles/100000/(sqlite|postgres)$$'

# The first shape gets the longest run. `-bench .` also has few savers and more of the distant database.
bench-nakama:
	cd bench/nakama && $(BENCH) -bench 'Calls/lists|SharedDocument|Transact'
	cd bench/nakama && $(BENCH) -bench 'Calls/(mixed|maps|protobuf)/./(save|edit|purchase|trade)' -turns 2 -turn 400ms
	cd bench/nakama && $(BENCH) -bench 'Players/one-field/postgres|Players/scattered/(postgres|sqlite)'

bench-dragonfly:
	cd hosts/dragonfly && $(BENCH) -bench .
