# Extra flags for go test, such as: make test TESTFLAGS=-race
TESTFLAGS ?=
# Property tests repeat exactly. Give another seed to explore.
export RAPID_SEED ?= 1

.PHONY: build run test integration bench soak chaos fuzz dist image lint generate

build: ## Build bin/neap, as the image has it.
	CGO_ENABLED=0 GOWORK=off go build -trimpath -ldflags='-s -w' -o bin/neap ./cmd/neap

run: build ## Run the example in one process.
	bin/neap run examples/top-speed-windowing.yaml

test: ## Needs Go alone. Includes a cluster of real processes.
	go test -timeout 20m $(TESTFLAGS) work

integration: ## Needs Docker: real Postgres and NATS, and Compose. The README lists the programs that some tests need.
	go test -tags integration -p 1 -count=1 -timeout 25m $(TESTFLAGS) ./tests/integration/...

bench: ## Needs Linux, and nothing else running. See docs/performance.md.
	go test -tags bench -count=1 -timeout 4h -v ./tests/bench $(TESTFLAGS)

soak: ## Needs Linux and Docker. See docs/reliability.md.
	go test -tags soak -count=1 -timeout 2h -v ./tests/soak $(TESTFLAGS)

chaos: ## Needs Docker. See docs/reliability.md.
	go test -tags chaos -count=1 -timeout 2h -v ./tests/chaos $(TESTFLAGS)

fuzz: ## Run each fuzz target for FUZZTIME, which is 5m by default.
	tools/fuzz

dist: ## Build the release archives and their checksums in dist/. VERSION names the release.
	tools/dist

image: ## Build the image that the chart uses. IMAGE and VERSION name it.
	tools/image

lint: ## Needs golangci-lint.
	go vet -tags integration,bench,soak,chaos work
	golangci-lint run ./... ./tests/... ./examples/fraud-detection/...

generate: ## Regenerate the REST server and client, and the JSON Schema, from openapi/.
	cd tools && GOWORK=off go tool oapi-codegen -config ../openapi/codegen.yaml ../openapi/neap.yaml
	go generate ./openapi
