# The exact version of every Python package that `make` installs, for Python 3.11 and later.

PINS := build-support/pins
# pip builds the metadata of each archive in sources.toml, with tools that are pinned too.
export PIP_BUILD_CONSTRAINT := $(CURDIR)/$(PINS)/tools.txt

# pip takes minutes over the frameworks' two hundred packages, and uv seconds.
UV := .venv/uv/bin/uv
COMPILE := $(UV) pip compile -q --universal --python-version 3.11 --no-header --no-annotate

.PHONY: pins upgrade-pins

# Pins what pyproject.toml has gained, and leaves the other versions as they are.
pins: | $(UV)
	$(PY) build-support/requirements.py build sources pandas pandas-tests test lint uv | $(COMPILE) $(UPGRADE) - -o $(PINS)/tools.txt
	$(COMPILE) $(UPGRADE) pyproject.toml $(call wants,frameworks) -o $(PINS)/frameworks.txt
	$(COMPILE) $(UPGRADE) pyproject.toml $(call wants,crewai) -o $(PINS)/crewai.txt

upgrade-pins:
	@$(MAKE) --no-print-directory pins UPGRADE=--upgrade

$(UV): | $(PY)
	$(PY) -m venv .venv/uv
	.venv/uv/bin/python -m pip install -q -c $(PINS)/tools.txt uv
