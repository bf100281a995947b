PYTHON ?= python3
RUN := .venv/bin
DEV := .venv-dev/bin

.PHONY: demo test format docs

demo: .venv/installed
	$(RUN)/midrib demo

test: .venv-dev/installed
	$(DEV)/ruff check .
	$(DEV)/ruff format --check .
	$(DEV)/mypy
	$(DEV)/lint-imports
	$(DEV)/mkdocs build --strict
	$(DEV)/pytest -q

format: .venv-dev/installed
	$(DEV)/ruff format .
	$(DEV)/ruff check --fix .
	$(DEV)/python tools/reference.py

docs: .venv-dev/installed
	$(DEV)/mkdocs serve

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(RUN)/pip install --quiet --editable .
	touch $@

# torch is pinned to the release that the bundled models were trained and exported with.
.venv-dev/installed: pyproject.toml
	$(PYTHON) -m venv .venv-dev
	$(DEV)/pip install --quiet --no-compile torch==2.13.0
	$(DEV)/pip install --quiet --no-compile --editable '.[dev]'
	touch $@
