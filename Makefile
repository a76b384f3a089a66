PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint wheel gpu browser

run: .venv/.installed
	$(BIN)/dreamve studio

# One thread a worker: torch's threads stall when they share a core.
test: .venv/.installed-dev browser
	OMP_NUM_THREADS=1 $(BIN)/pytest -n logical --maxprocesses 4 --dist loadfile

gpu: .venv/.installed-dev
	@$(BIN)/python -c 'import sys, torch; sys.exit(not torch.cuda.is_available() and "This needs a CUDA GPU.")'
	@failed=0; $(BIN)/pytest -m gpu || failed=1; \
	for name in full_size training training_memory generating animation; do $(BIN)/python -m benchmarks.$$name || failed=1; done; \
	exit $$failed

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel: .venv/.installed
	bash .ci/wheel

# The browser tests use a Chromium on PATH, or else Playwright's own.
browser: .venv/.installed-dev
	@command -v chromium >/dev/null || command -v chromium-browser >/dev/null \
		|| $(BIN)/playwright install chromium \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium; } \
		|| { echo "The browser tests need Chromium. Install it with your package manager."; exit 1; }

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e '.[dev]'
	touch $@ .venv/.installed
