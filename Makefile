#   make build      builds ./tidemark
#   make test       runs the tests; those that need dbt skip until `make dbt`
#   make dbt        installs dbt with DuckDB into .tools/
#   make tools      installs the linters into .tools/
#   make lint       checks go vet and golangci-lint, and the build without cgo
#   make fuzz       fuzzes each reader for FUZZTIME
#   make release    builds an archive in dist/ for GOOS and GOARCH
#   make wheel      builds a Python wheel of the full binary in dist/, for this machine
#
# The tests on other warehouses have their own targets in warehouses/Makefile.

TOOLS := $(abspath .tools)
LINT_VERSION := 2.12.2
ACTIONLINT_VERSION := 1.7.12
LINT := $(TOOLS)/bin/golangci-lint
MAIN := ./generator/cmd/tidemark
FUZZTIME ?= 10m

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
DIST ?= dist
PYTHON3 ?= python3
BUILDFLAGS ?= -trimpath
GOOS ?= $(shell go env GOOS)
GOARCH ?= $(shell go env GOARCH)
RELEASE = tidemark_$(VERSION)_$(GOOS)_$(GOARCH)
LDFLAGS = -s -w -X $(shell go list -m)/generator/internal/cli.version=$(VERSION)

.PHONY: build test dbt tools lint fuzz release wheel

build:
	go build -o tidemark $(MAIN)

test:
	go test -timeout 30m $(TESTFLAGS) ./...

dbt:
	$(MAKE) -C warehouses dbt-duckdb dbt-duckdb-oldest

tools: $(LINT) $(TOOLS)/actionlint/bin/actionlint

# With shellcheck beside it, actionlint checks the action's scripts too.
$(TOOLS)/actionlint/bin/actionlint:
	{ command -v micromamba >/dev/null && \
		nice micromamba create --quiet --yes --prefix $(TOOLS)/actionlint --channel conda-forge actionlint=$(ACTIONLINT_VERSION) shellcheck; } || \
		GOBIN=$(@D) nice go install github.com/rhysd/actionlint/cmd/actionlint@v$(ACTIONLINT_VERSION)

# conda-forge's build takes seconds to install; compiling it takes minutes.
$(LINT): $(TOOLS)/golangci-lint-$(LINT_VERSION)/bin/golangci-lint
	mkdir -p $(@D)
	ln -sf $< $@

$(TOOLS)/golangci-lint-%/bin/golangci-lint:
	{ command -v micromamba >/dev/null && \
		nice micromamba create --quiet --yes --prefix $(TOOLS)/golangci-lint-$* --channel conda-forge golangci-lint=$*; } || \
		GOBIN=$(@D) nice go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$*
	touch $@

lint: $(LINT)
	go vet ./...
	CGO_ENABLED=0 GOOS=windows go vet $(MAIN)
	$(LINT) run --allow-serial-runners ./...

fuzz:
	@git grep -o '^func Fuzz[A-Za-z]*' -- 'generator/*_test.go' | while IFS=': ' read -r file _ name; do \
		nice -n 19 go test "./$$(dirname $$file)" -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) -parallel 1 || exit 1; \
	done

# Go turns cgo off when it cross-compiles, and such a build has no DuckDB.
release:
	rm -rf "$(DIST)/$(RELEASE)" "$(DIST)/$(RELEASE).zip"
	mkdir -p "$(DIST)/$(RELEASE)"
	GOOS=$(GOOS) GOARCH=$(GOARCH) go build $(BUILDFLAGS) -ldflags '$(LDFLAGS)' -o "$(DIST)/$(RELEASE)/" $(MAIN)
	cp -R LICENSE $(wildcard README*.md) docs "$(DIST)/$(RELEASE)/"
ifeq ($(GOOS),windows)
	cd "$(DIST)" && zip -qr $(RELEASE).zip $(RELEASE)
else
	cd "$(DIST)" && tar -czf $(RELEASE).tar.gz $(RELEASE)
endif
	rm -rf "$(DIST)/$(RELEASE)"

# The wheel always has DuckDB in it, which needs cgo, and so cannot be cross-compiled.
wheel:
	@test "$(GOOS)/$(GOARCH)" = "$$(go env GOHOSTOS)/$$(go env GOHOSTARCH)" || \
		{ echo "A wheel for $(GOOS)/$(GOARCH) must be built on such a machine." >&2; exit 1; }
	mkdir -p "$(DIST)"
	built=$$(mktemp -d) && trap 'rm -rf "$$built"' EXIT && \
		CGO_ENABLED=1 go build $(BUILDFLAGS) -ldflags '$(LDFLAGS)' -o "$$built/" $(MAIN) && \
		$(PYTHON3) packaging/wheel_of_binary.py "$$built"/tidemark* '$(VERSION)' "$(DIST)"
