# Every target makes the virtual environment and installs what it needs.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --constraint constraints.txt
CPU_TORCH := $(shell grep '^torch==' constraints.txt)+cpu

.PHONY: demo install test test-slow test-all lint constraints

demo: $(VENV)/.installed
	$(BIN)/narrative demo

install: $(VENV)/.installed

test: $(VENV)/.installed-dev
	$(BIN)/python -m pytest -m "not slow"

test-slow: $(VENV)/.installed-dev
	$(BIN)/python -m pytest -m slow

test-all: test test-slow

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pin what the environment holds now.
constraints:
	pins=$$($(BIN)/python -m pip list --format=freeze --exclude-editable --exclude pip) && \
	{ echo "# The versions that the tests run on. Refresh with: make constraints"; \
	  echo "$$pins" | sed 's/+.*//'; } > constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
	{ echo "narrative needs Python 3.11 or later. Name one: make PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

# On Linux the ordinary build of torch brings several GB of CUDA libraries. Without a GPU, take
# the CPU build: from the sources that pip already knows, or else from PyTorch's own index.
$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	@if [ "$$(uname)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1; then \
	  echo "No GPU found: installing $(CPU_TORCH)"; \
	  $(INSTALL) --no-deps '$(CPU_TORCH)' 2>/dev/null || \
	  $(INSTALL) --no-deps '$(CPU_TORCH)' --index-url https://download.pytorch.org/whl/cpu || \
	  echo "The CPU build is out of reach, so the larger ordinary build follows."; \
	fi
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(INSTALL) --editable '.[dev]'
	@touch $@
