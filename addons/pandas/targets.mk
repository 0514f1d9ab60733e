# The optional package with numpy, pandas and matplotlib: see docs/pandas.md.

# The Python that `make pandas` installs it for.
INTO ?= $(PY)
PANDAS_WHEEL := dist/amla_sandbox_pandas-*.whl
PANDAS_INPUTS := addons/pandas programs abi cmake patches build-support
WITH_PANDAS := PYTHONPATH=$(CURDIR)/build/pandas/installed $(PY)

.PHONY: pandas pandas-wheel test-pandas test-pandas-if-changed bench-pandas

pandas: pandas-wheel
	$(INTO) -m pip install -q --no-deps --force-reinstall $(PANDAS_WHEEL)
	$(INTO) -c "import amla_sandbox; amla_sandbox.precompile_module()"

pandas-wheel: all .venv/pandas.installed
	@$(BIN)/ninja -C build/wasm python-pandas_program
	rm -f $(PANDAS_WHEEL)
	PYTHONPATH=build-support $(PY) addons/pandas/tools/make_wheel.py

# For the tests, which leave .venv without it.
build/pandas/installed: pandas-wheel
	$(PY) -m pip install -q --no-deps --upgrade --target $@ $(PANDAS_WHEEL)
	$(WITH_PANDAS) -c "import amla_sandbox; amla_sandbox.precompile_module()"

build/pandas/pytest: $(PINS)/tools.txt | $(PY)
	$(PY) build-support/requirements.py pandas-tests > .venv/pandas-tests.txt
	$(PY) -m pip install -q --no-compile --upgrade --target $@ -c $< -r .venv/pandas-tests.txt
	touch $@

test-pandas: build/pandas/installed build/pandas/pytest .venv/test.installed
	$(WITH_PANDAS) -m pytest -q addons/pandas/tests
	$(WITH_PANDAS) addons/pandas/tests/libraries.py --quick --min 99

# AFTER is a further command, which is run with the package.
test-pandas-if-changed:
	@inputs=$$(git ls-files -z $(PANDAS_INPUTS) | xargs -0 git hash-object | git hash-object --stdin); \
	if [ "$$inputs" = "$$(cat build/pandas/passed 2>/dev/null)" ]; then \
		echo "What addons/pandas is built from has not changed since its tests passed."; \
	else \
		$(MAKE) --no-print-directory test-pandas && $(WITH_PANDAS) $(or $(AFTER),-c "") && \
		echo $$inputs > build/pandas/passed; \
	fi

# NATIVE is a Python with the same numpy, pandas and matplotlib.
bench-pandas: build/pandas/installed
	$(WITH_PANDAS) bench/pandas_costs.py $(NATIVE)
