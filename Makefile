#   make build         builds ./tidemark
#   make test          runs the first tier of tests, which needs only Go and a C compiler
#   make test-engines  runs the second tier alone, and installs dbt for it
#   make test-long     runs both tiers and the warehouses' tests, with their long variants
#   make dbt           installs dbt with DuckDB into .tools/
#   make tools         installs the linters into .tools/
#   make lint          checks go vet and golangci-lint, and the build without cgo
#   make docs          rewrites the contract's schema and its tables of keys
#   make fuzz          fuzzes each reader for FUZZTIME
#   make release       builds an archive in dist/ for GOOS and GOARCH
#   make wheel         builds a Python wheel of the full binary in dist/, for this machine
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

# Both archives take the program from here, and Go does not link again one that is up to date.
BUILT = $(DIST)/.build/$(GOOS)_$(GOARCH)

# What the program bundles depends on the build, so the licences are listed from the program itself.
NOTICES = $(BUILT)/THIRD_PARTY_LICENSES.txt
WRITE_NOTICES = GOOS= GOARCH= go run ./packaging/licenses "$(BUILT)"/tidemark* "$(NOTICES)"

# A tag only adds files, so the second tier's tests are picked by their names.
TAGGED = $(shell grep -rl --include='*_test.go' '^//go:build.* engines' generator)
TAGGED_TESTS = $(shell sed -n 's/^func \(Test[A-Za-z0-9_]*\).t .*/\1/p' $(TAGGED) | paste -sd '|' -)
LEFT_OUT = ^$$$(if $(TIDEMARK_LONG),,|^TestLong)$(if $(TIDEMARK_DATA),,|OutsideData)

.PHONY: build test test-engines test-long dbt tools lint docs fuzz release wheel

build:
	go build -o tidemark $(MAIN)

test:
	go test $(TESTFLAGS) ./...

test-engines: dbt tools
	$(MAKE) -C warehouses probe
	@go test -tags engines -timeout 30m -run '^($(TAGGED_TESTS))$$' -skip '$(LEFT_OUT)' $(TESTFLAGS) $(sort $(dir $(TAGGED:%=./%)))

test-long: export TIDEMARK_LONG = 1
test-long:
	$(MAKE) test test-engines TESTFLAGS='-timeout 0 $(TESTFLAGS)'
	$(MAKE) -C warehouses test TESTFLAGS='-timeout 0 $(TESTFLAGS)'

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

# A cache that other checkouts share would report their files.
lint: export GOLANGCI_LINT_CACHE = $(TOOLS)/lint-cache
lint: $(LINT)
	go vet -tags engines ./...
	CGO_ENABLED=0 GOOS=windows go vet $(MAIN)
	$(LINT) run --allow-serial-runners ./...

docs:
	go test ./generator/internal/reading/contract -run TestManualHasEveryKeysRecord -rewrite-docs

fuzz:
	@git grep -o '^func Fuzz[A-Za-z]*' -- 'generator/*_test.go' | while IFS=': ' read -r file _ name; do \
		nice -n 19 go test "./$$(dirname $$file)" -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) -parallel 1 || exit 1; \
	done

# Go turns cgo off when it cross-compiles, and such a build has no DuckDB.
release:
	rm -rf "$(DIST)/$(RELEASE)" "$(DIST)/$(RELEASE).zip"
	mkdir -p "$(DIST)/$(RELEASE)"
	GOOS=$(GOOS) GOARCH=$(GOARCH) go build $(BUILDFLAGS) -ldflags '$(LDFLAGS)' -o "$(BUILT)/" $(MAIN)
	$(WRITE_NOTICES)
	cp -R "$(BUILT)"/tidemark* LICENSE "$(NOTICES)" $(wildcard README*.md) docs "$(DIST)/$(RELEASE)/"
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
	CGO_ENABLED=1 go build $(BUILDFLAGS) -ldflags '$(LDFLAGS)' -o "$(BUILT)/" $(MAIN)
	$(WRITE_NOTICES)
	$(PYTHON3) packaging/wheel_of_binary.py "$(BUILT)"/tidemark* "$(NOTICES)" '$(VERSION)' "$(DIST)"
