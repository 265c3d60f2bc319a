# Every target sets up what it needs: Python packages in .venv, missing programs in .tools.
BIN := .venv/bin
export PATH := $(CURDIR)/.venv/bin:$(CURDIR)/.tools/bin:$(PATH)
# Without Python's cache, each of the tests' hundreds of processes would compile our modules again.
unexport PYTHONDONTWRITEBYTECODE

.DEFAULT_GOAL := help
# Two installs into .venv must not run at once. `test` runs its checks side by side once it is there.
ifeq ($(MAKELEVEL),0)
.NOTPARALLEL:
endif
.PHONY: help demo check test lint lint-sql lint-js stack docs bench tools postgres constraints clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' Makefile

demo: postgres ## Run the whole chain on a made-up fleet and write its report
	@$(BIN)/lakehouse demo --throw-away

check: lint ## Lint, types and the tests that need no server, in under a minute
	$(BIN)/pytest -q --quick

test: .venv/.with-dev,airflow ## Every check, on real PostgreSQL, MinIO, dbt and Airflow
	@$(MAKE) --no-print-directory --jobs 3 tools lint lint-sql lint-js
	$(BIN)/pytest -q -n 3 --dist loadgroup --no-loadscope-reorder $(PYTEST_ARGS)

lint: .venv/.with-dev,airflow
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-sql: .venv/.with-dev,airflow
	$(BIN)/sqlfluff lint dbt_project

lint-js: tools
	node_modules/.bin/eslint publish/report/assets/js
	node_modules/.bin/tsc
	node_modules/.bin/prettier --check --log-level warn publish/report/assets/js

stack: .venv/.with-airflow tools ## Airflow, PostgreSQL and MinIO on loopback, without Docker: WORKERS=2 adds Celery
	$(BIN)/python -m lakehouse.local.stack $(WORKERS)

docs: .venv/.with-core ## Build dbt's lineage site
	$(BIN)/lakehouse docs

bench: .venv/.with-bench,airflow tools ## Run the benchmarks: SIZE=quick or SIZE=full
	$(BIN)/python -m benchmarks $(SIZE)

tools: postgres ## Install the programs that the tests use
	@scripts/install-programs.sh tools

postgres: .venv/.with-core
	@scripts/install-programs.sh postgres

.venv/.with-%: pyproject.toml constraints.txt
	@scripts/install-python.sh $(filter-out core,$*)
	@touch $@ .venv/.with-core

constraints: ## Pin the versions that .venv holds in constraints.txt
	$(BIN)/python -m pip list --format=freeze --exclude-editable --exclude pip --exclude setuptools > constraints.txt

# .lakehouse stays: it may hold the only copy of an archive.
clean: ## Remove .venv, .tools, node_modules and caches, but no data
	rm -rf .venv .tools node_modules .hypothesis .mypy_cache .pytest_cache .ruff_cache .import_linter_cache
	find . -name .lakehouse -prune -o -name __pycache__ -prune -exec rm -rf {} +
