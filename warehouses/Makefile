# Real dbt and the engines that it runs on. Each file requirements/NAME.txt
# becomes the Python environment .tools/NAME, since their pins conflict.
#
#   make NAME    installs one environment
#   make setup   installs everything that the tests need
#   make test    sets up, and runs the tests of this module
#   make lint    checks the repository's Python, and this module
#   make pin     resolves each requirements/NAME.in into NAME.txt again

TOOLS := $(abspath ../.tools)
UV := $(TOOLS)/uv/bin/uv
UV_VERSION := 0.13.15
PYTHON ?= 3.11
ENVIRONMENTS := $(basename $(notdir $(wildcard requirements/*.txt)))
PYTHON_FILES = $(shell cd .. && git ls-files '*.py' | sed 's|^|../|')

.PHONY: test setup servers lint pin $(ENVIRONMENTS)

# The slowest packages start first, so that no core waits for one of them at the end.
test: setup
	go test -timeout 60m $(TESTFLAGS) ./spark ./bigquery ./conventions ./postgres ./snowflake ./...

setup: $(ENVIRONMENTS) servers

# Postgres and Java come from Debian, and only if they are missing.
servers:
	@missing=; \
	ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || command -v initdb >/dev/null || missing=postgresql; \
	command -v java >/dev/null || missing="$$missing default-jre-headless"; \
	[ -z "$$missing" ] || { apt-get update -qq && apt-get install -y -qq $$missing; }

lint: export GOLANGCI_LINT_CACHE = $(TOOLS)/lint-cache
lint: lint-tools
	$(TOOLS)/lint-tools/bin/ruff check --config ruff.toml $(PYTHON_FILES)
	$(TOOLS)/lint-tools/bin/ruff format --check --config ruff.toml $(PYTHON_FILES)
	$(TOOLS)/lint-tools/bin/mypy --config-file mypy.ini $(PYTHON_FILES)
	go vet ./...
	$(MAKE) -C .. tools
	$(TOOLS)/bin/golangci-lint run --allow-serial-runners --config ../.golangci.yml ./...

$(ENVIRONMENTS): %: $(TOOLS)/%/installed

$(TOOLS)/%/installed: requirements/%.txt | $(UV)
	$(UV) venv --quiet --clear --relocatable --no-python-downloads --python $(PYTHON) $(@D)
	$(UV) pip sync --quiet --compile-bytecode --python $(@D)/bin/python $<
	touch $@

$(UV):
	python3 -m venv $(TOOLS)/uv
	$(TOOLS)/uv/bin/pip install --quiet uv==$(UV_VERSION)

pin: $(addprefix pin-,$(basename $(notdir $(wildcard requirements/*.in))))

pin-%: | $(UV)
	$(UV) pip compile --quiet --no-header --no-annotate --python-version $(PYTHON) \
		--excludes requirements/left-out.list requirements/$*.in --output-file requirements/$*.txt

# The BigQuery emulator needs a newer Python, which pyenv hides unless it is named.
pin-local-bigquery $(TOOLS)/local-bigquery/installed: PYTHON := 3.13
pin-local-bigquery $(TOOLS)/local-bigquery/installed: export PYENV_VERSION := 3.13
