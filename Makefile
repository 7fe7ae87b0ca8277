# The interpreter that makes the environment, as in `make book PYTHON=python3.15`.
PYTHON = python3
# Three of the benchmark's peers have no build for a later one.
BENCH_PYTHON = python3.14
RUN = .venv/bin/python -m
ENV = .venv/installed
# Test processes: one for each core, or a number. `make test WORKERS=0` runs serially.
WORKERS = logical
PYTEST = $(RUN) pytest --numprocesses=$(WORKERS)
# Empty for the default port. `make read PORT=8000` chooses another.
PORT =
# Globs under tests/ that `make test-lib` skips.
NON_LIBRARY_TESTS = course live scripts study widgets *chapter* *notebooks* *packaging* *processes* *released*

# Directory names reach the recipes as typed, through the environment, so nothing in them is expanded.
override OUT := $(value OUT)
override SUBMISSIONS := $(value SUBMISSIONS)
override WORKSHEET := $(value WORKSHEET)
export OUT SUBMISSIONS WORKSHEET

.PHONY: help read book pdf test test-lib test-lowest lab lint browser-test assignments grade bench picture

help: ## List these commands
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-13s %s\n", $$1, $$2 }' Makefile

read: $(ENV) ## Build the book if it is out of date, and serve it on localhost
	@$(RUN) scripts.book read $(PORT:%=--port=%)

book: $(ENV) ## Run every chapter and build the book in _build/html
	$(RUN) scripts.book build --force

pdf: $(ENV) ## Print the book to _build/dtw.pdf
	$(RUN) scripts.book build
	$(RUN) scripts.make_pdf

test: $(ENV) ## Run the tests, the docstring examples and every notebook
	$(PYTEST)

test-lib: $(ENV) ## Test the library alone: no notebook, browser, course or study
	$(PYTEST) dtwlib tests $(NON_LIBRARY_TESTS:%=--ignore-glob='tests/%')

test-lowest: $(ENV) ## Test the library on the oldest dependencies that it allows
	$(RUN) scripts.check_minimum_versions --numprocesses=$(WORKERS)

lab: $(ENV) ## Open the notebooks in JupyterLab
	$(RUN) jupyterlab --LabApp.default_url=/lab/tree/notebooks/01_lockstep.ipynb \
		--ServerApp.contents_manager_class=course.lab.Contents

lint: $(ENV) node_modules/.package-lock.json ## Check style and types
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	.venv/bin/lint-imports --no-cache
	npm run --silent lint

browser-test: $(ENV) ## Check the built book and JupyterLab in browsers (after make book)
	$(PYTEST) --dist=loadgroup tests/browser

assignments: notebooks/assignments $(ENV) ## OUT=dir: write the students' copies of the assignments
	$(RUN) course assignments --out="$${OUT:?name a directory, as in make assignments OUT=release}"

grade: notebooks/assignments $(ENV) ## SUBMISSIONS=zip-or-dir OUT=dir [WORKSHEET=csv]: mark the submissions, with feedback
	$(RUN) course grade --submissions="$${SUBMISSIONS:?name the submissions zip or directory}" \
		--out="$${OUT:?name a directory for the grades}" $${WORKSHEET:+"--worksheet=$$WORKSHEET"} \
		$(if $(filter no,$(SANDBOX)),--no-sandbox)

picture: $(ENV) ## Regenerate the README's screenshot (after make book)
	.venv/bin/python scripts/make_screenshot.py

bench: .venv-bench/installed ## Check against other libraries and time them (Python 3.14; 10 minutes)
	.venv-bench/bin/python -m benchmarks

notebooks/assignments:
	@echo "This copy has no model solutions, which the site leaves out. Use the repository." >&2; exit 1

node_modules/.package-lock.json: package-lock.json
	npm ci

.venv-bench/installed: benchmarks/requirements.txt
	$(BENCH_PYTHON) -m venv --clear .venv-bench
	.venv-bench/bin/python -m pip install --requirement benchmarks/requirements.txt
	touch $@

$(ENV): requirements.txt pyproject.toml
	$(PYTHON) -m scripts.book install
