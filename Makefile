PYTHON ?= python3
VENV ?= .venv
HEAVY ?= .venv-heavy
BIN := $(VENV)/bin
HEAVY_EXTRAS := test,test-heavy,tensorflow,cvxpy,lime,BlackBoxAuditing,xgboost,lightgbm,dask,onnx,shap,torch,embed
# Set it to take a smaller build than pip's choice, such as one without CUDA.
TORCH ?= torch

.PHONY: demo test test-slow test-heavy test-browser lint bench clean

demo: $(VENV)/.installed
	$(BIN)/fairml compare samples/loans.fairml

test: $(VENV)/.installed-test
	$(BIN)/pytest -q -n auto -m "not heavy and not browser and not slow"

# Long runs on public data. They skip unless FAIRML_DATA names the folder that holds it.
test-slow: $(VENV)/.installed-test
	$(BIN)/pytest -q -n auto -m "slow and not heavy"

test-heavy: $(HEAVY)/.installed
	$(HEAVY)/bin/pytest -q -n auto -m heavy
	$(HEAVY)/bin/pytest -q tests/catalog/test_estimators.py

# Needs Chromium and Firefox on PATH.
test-browser: $(VENV)/.installed-test $(VENV)/.installed-dev
	$(BIN)/pytest -q -m browser tests/report

lint: $(VENV)/.installed-test $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/fairml format --check samples fairml/std
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.installed-test
	$(BIN)/python benchmarks/run.py

clean:
	rm -rf $(VENV) $(HEAVY) build dist *.egg-info *_results

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-%: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

$(HEAVY)/.installed: pyproject.toml
	$(PYTHON) -m venv $(HEAVY)
	$(HEAVY)/bin/python -m pip install --quiet "$(TORCH)"
	$(HEAVY)/bin/python -m pip install --quiet --editable ".[$(HEAVY_EXTRAS)]"
	touch $@
