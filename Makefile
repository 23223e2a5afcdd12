PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lowest tools lint bench model smoke samples

demo: .venv/plain.installed
	mkdir -p demo
	$(BIN)/sealseg sample samples/cheque.bmp --rgb R,G --plot demo/samples.png > demo/samples.csv
	$(BIN)/sealseg train samples/cheque.bmp -o demo/model.json
	$(BIN)/sealseg classify samples/cheque.bmp -m demo/model.json -o demo/overlay.png
	$(BIN)/sealseg remove samples/cheque.bmp -m demo/model.json -o demo/clean.png
	@echo "Open samples/cheque.bmp, then demo/overlay.png, demo/clean.png and demo/samples.png."

test: .venv/test.installed
	$(BIN)/pytest

# Tests that touch every dependency, on the oldest release of each that pyproject.toml allows. RapidOCR brings
# OpenCV's other build, which would replace the old one.
lowest:
	$(PYTHON) -m venv build/lowest
	grep -oE '[a-z][a-z0-9-]*(\[[a-z]+\])?>=[0-9.]+' pyproject.toml \
		| sed -E 's/\[.*\]//; s/>=/==/; /-headless/{p; s/-headless//;}' > build/lowest/floors.txt
	build/lowest/bin/pip install --quiet --constraint build/lowest/floors.txt --editable ".[test]"
	build/lowest/bin/pytest -q tests/io tests/documents tests/cli tests/batch/test_dask.py \
		tests/labeler/test_server.py tests/labeler/test_saving.py

# COCO files through Label Studio's and Datumaro's libraries, whose requirements exclude each other.
tools:
	for tool in label-studio-sdk "datumaro>=1.13"; do \
		$(PYTHON) -m venv --clear build/tools && build/tools/bin/pip install --quiet --editable . pytest "$$tool" \
		&& build/tools/bin/pytest -q tests/report/test_annotation_tools.py || exit; \
	done

lint: .venv/lint.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# make bench [ONLY="svm finding"] [SCANS=folder]. Compiling first gives the start-up time of an installed package.
bench: .venv/bench.installed
	$(BIN)/python -m compileall -q sealseg
	$(BIN)/python -m benchmarks $(ONLY) $(if $(SCANS),--scans "$(SCANS)")

# These draw pages, with the Debian packages in training/packages.txt. make model [SCANS="folders"].
# The first settings keep glibc from handing memory back after each step of training. The last replaces any
# inherited timeout, since the download of the published weights crashes on one of over 24 days.
TRAIN := MALLOC_MMAP_THRESHOLD_=2000000000 MALLOC_TRIM_THRESHOLD_=4000000000 HF_HUB_ETAG_TIMEOUT=1500 \
	$(BIN)/python -m training
model: .venv/training.installed
	$(TRAIN) $(SCANS) $(OPTIONS)

# The whole recipe, on a few pages and for a few steps. The model that it makes must load and run.
smoke: .venv/training.installed
	rm -rf build/smoke
	$(TRAIN) --work build/smoke --target build/smoke/installed --size 0.02 --length 0.0002
	test -s build/smoke/installed/manifest.json

samples: .venv/read.installed
	$(BIN)/python -m training.samples
	$(BIN)/python -m training.pictures
	$(BIN)/python -m training.specimens

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".$(if $(filter plain,$*),,[$*])"
	touch $@
