PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
export DVC_NO_ANALYTICS := 1

.PHONY: repro paper all test lint bench

repro: .venv/.installed
	.venv/bin/dvc repro table@digits beyond@digits report@digits
	@.venv/bin/python -m stages.show digits
	@echo 'The report is reports/digits/README.md. Next:'
	@echo '  source .venv/bin/activate'
	@echo '  dvc exp run table@digits -S knn.digits.k=7    # try a setting'
	@echo '  dvc metrics diff                              # see what it changed'
	@echo '  make paper                                    # MNIST and CIFAR-10 (downloads 180 MB)'

paper: .venv/.installed
	.venv/bin/dvc repro table@mnist table@cifar10
	@.venv/bin/python -m stages.show table3 table4

all: .venv/.installed
	.venv/bin/dvc repro

test: .venv/.installed
	OMP_NUM_THREADS=1 .venv/bin/python -m pytest -n auto --maxprocesses 4 --dist worksteal

lint: .venv/.installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

bench: .venv/.installed
	.venv/bin/python -m pip install -c constraints.txt -e ".[bench]"
	.venv/bin/dvc repro table@mnist prepare@cifar10
	.venv/bin/python -m benchmarks

.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 15) else "Python 3.15 or later is needed. Name one with make PYTHON=...")'
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install -c constraints.txt -e ".[pipeline,sweep,tables,backbone,dev]"
	touch $@
