PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
PY := $(BIN)/python
CMAKE := $(PY) -m cmake
CONFIGURE := $(CMAKE) -S . -G Ninja --log-level=WARNING -DPython_EXECUTABLE=$(PY) \
	-DCMAKE_MAKE_PROGRAM=$(BIN)/ninja
FILES ?= $(shell git ls-files)
# The folders of programs/ to build. `make PROGRAMS=` builds none, which is much quicker.
PROGRAMS ?= all
CLANG ?= clang
SECONDS = 60
PORT ?= 8080
PRETTIER := web/node_modules/.bin/prettier --log-level warn
PRETTY_FILES := web guest/js/library build-support/*.js bench

.PHONY: all native test test-sanitized test-integrations fuzz fuzz-quick demo bench lint format release clean
.PHONY: web playground pack-web test-web test-bundlers lint-web format-web

all: build/wasm/build.ninja
	@grep -qx 'AMLA_PROGRAMS:STRING=$(PROGRAMS)' build/wasm/CMakeCache.txt || \
		$(CONFIGURE) -B build/wasm -DAMLA_PROGRAMS='$(PROGRAMS)'
	@$(BIN)/ninja -C build/wasm --quiet
	@$(PY) -m compileall -q python

# The guest as a native program, with ASan and UBSan.
native: build/native/build.ninja
	@$(BIN)/ninja -C build/native --quiet

# Without npm, the tests of real npm packages are skipped.
NPM_PACKAGES := $(if $(shell command -v npm),tests/npm_packages/node_modules/.installed)

test: all native .venv/test.installed .venv/openapi $(NPM_PACKAGES)
	@$(BIN)/ninja -C build/wasm --quiet failing_guest probe_kernel
	$(PY) -m pytest -q

# A large OpenAPI document for the tests. None of the package's code runs.
.venv/openapi: | $(PY)
	$(PY) -m pip install -q --no-deps --no-compile --target $@ apache-airflow-core==3.4.1

# The host's tests, with ASan and UBSan in the Python extension. Needs Linux and gcc.
test-sanitized: all build/native/build.ninja .venv/test.installed
	@$(BIN)/ninja -C build/native --quiet sanitized_extension
	$(PY) tests/native/run_sanitized.py $(TESTS)

# The adapters, against the real frameworks. CrewAI's pins conflict with the others'.
test-integrations: all
	@$(MAKE) --no-print-directory -j3 -O -k test-frameworks types-frameworks test-crewai

include build-support/pins.mk build-support/integrations.mk addons/pandas/targets.mk

# Coverage-guided, with clang's libFuzzer: make fuzz SECONDS=600 TARGETS="jq saves"
fuzz: all build/fuzz/build.ninja
	@$(BIN)/ninja -C build/fuzz --quiet fuzz_guest fuzz_host fuzz_allocator fuzz_command
	$(PY) tests/fuzz/run.py --seconds $(SECONDS) $(TARGETS)

# The same targets on a fixed series of inputs, with the system's compiler.
fuzz-quick: build/native/build.ninja
	@$(BIN)/ninja -C build/native --quiet fuzz_guest fuzz_host
	$(PY) tests/fuzz/run.py $(TARGETS)

demo: all
	$(PY) examples/sales_report.py

bench: all .venv/test.installed
	$(PY) bench/run.py

lint: .venv/lint.installed .venv/test.installed build/native/build.ninja build/wasm/build.ninja
	@for build in native wasm; do $(BIN)/ninja -C build/$$build --quiet build.ninja >/dev/null; done
	@$(PY) build-support/lint.py $(strip $(FILES))

format: .venv/lint.installed
	@$(PY) build-support/lint.py --fix $(strip $(FILES))

# The sdist and a wheel for each system, in dist/. PLATFORMS names some by their tags.
release: all
	PATH="$(BIN):$$PATH" $(PY) build-support/release.py $(PLATFORMS)

# The npm package, in web/dist, and the playground, in build/playground.
web: build/wasm/build.ninja web/node_modules/.installed
	@$(BIN)/ninja -C build/wasm --quiet web
	@node web/scripts/build.js

playground: web
	@node web/scripts/playground.js $(PORT)

pack-web: web
	mkdir -p dist && cd web && npm pack --silent --pack-destination ../dist

test-web: all web web/test/integrations/node_modules/.installed
	cd web && node --test --test-concurrency=1 --test-reporter=spec test/*.test.js \
		test/integrations/*.test.js

# The packed package under esbuild, Vite, webpack and Next.js.
test-bundlers: web web/test/bundlers/node_modules/.installed
	cd web && node --test --test-reporter=spec test/bundlers/*.test.js

web/test/%/node_modules/.installed: web/test/%/package-lock.json
	cd web/test/$* && npm ci --silent --ignore-scripts
	touch $@

lint-web: web
	web/node_modules/.bin/tsc -p web/test
	$(PRETTIER) --check $(PRETTY_FILES)

format-web: web/node_modules/.installed
	$(PRETTIER) --write $(PRETTY_FILES)

%/node_modules/.installed: %/package-lock.json
	cd $* && npm ci --silent
	touch $@

clean:
	rm -rf build dist web/dist python/amla_sandbox/*.so python/amla_sandbox/*.wasm

build/wasm/build.ninja: | .venv/build.installed
	$(CONFIGURE) -B build/wasm

build/native/build.ninja: | .venv/build.installed
	$(CONFIGURE) -B build/native -DAMLA_NATIVE=ON

build/fuzz/build.ninja: | .venv/build.installed
	$(CONFIGURE) -B build/fuzz -DAMLA_NATIVE=ON -DAMLA_LIBFUZZER=ON -DCMAKE_C_COMPILER=$(CLANG)

$(PY):
	$(PYTHON) -m venv .venv
	$(PY) -c "import site; open(site.getsitepackages()[0] + '/amla.pth', 'w').write('$(CURDIR)/python')"

.PRECIOUS: .venv/%.installed
.venv/%.installed: pyproject.toml $(PINS)/tools.txt | $(PY)
	$(PY) build-support/requirements.py $* > .venv/$*.txt
	$(PY) -m pip install -q -c $(PINS)/tools.txt -r .venv/$*.txt
	touch $@
