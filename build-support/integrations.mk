# The environments and the parts of `make test-integrations`.

EXTRAS_frameworks := langgraph codeact deepagents openai-agents pydantic-ai mcp ray postgres redis http
EXTRAS_crewai := crewai
wants = --group integrations --group $(1) $(EXTRAS_$(1):%=--extra %)

# `make test-newest` changes these two.
ENVS := .venv
VERSIONS = -c $(PINS)/$*.txt

# The reference MCP servers that come from npm.
SERVERS := tests/integrations/servers

ADAPTERS := $(wildcard $(addprefix python/amla_sandbox/, integrations/*.py integrations/*/*.py tools/*.py))
CREWAI_ADAPTERS := $(filter %/crewai.py, $(ADAPTERS))
TYPES := -m mypy --config-file= --strict --follow-imports=silent

.PHONY: agentdojo test-frameworks types-frameworks test-crewai test-newest

test-frameworks: $(ENVS)/frameworks.ready $(ENVS)/codeact.added $(SERVERS)/node_modules/.installed
	$(ENVS)/frameworks/bin/python -m pytest -q tests/integrations --ignore tests/integrations/test_crewai.py

types-frameworks: $(ENVS)/frameworks.ready
	$(ENVS)/frameworks/bin/python $(TYPES) --cache-dir $(ENVS)/frameworks/mypy $(filter-out $(CREWAI_ADAPTERS), $(ADAPTERS))

test-crewai: $(ENVS)/crewai.ready
	$(ENVS)/crewai/bin/python -m pytest -q tests/integrations/test_crewai.py tests/integrations/test_mcp_sessions.py
	$(ENVS)/crewai/bin/python $(TYPES) --cache-dir $(ENVS)/crewai/mypy $(CREWAI_ADAPTERS)

# Not a test: the figures of docs/rules.md.
agentdojo: all | $(UV)
	$(UV) venv -q --allow-existing --python $(PY) .venv/agentdojo
	$(UV) pip install -q --python .venv/agentdojo agentdojo==0.1.35 wasmtime
	PYTHONPATH=python .venv/agentdojo/bin/python bench/injections.py

# The same tests on the newest releases that pyproject.toml admits, to see what an upgrade would break.
test-newest:
	rm -rf .venv/newest
	@$(MAKE) --no-print-directory test-integrations ENVS=.venv/newest VERSIONS=--upgrade

.PRECIOUS: $(ENVS)/%.ready
$(ENVS)/%.ready: pyproject.toml build-support/integrations.mk $(PINS)/%.txt | $(UV)
	$(UV) venv -q --allow-existing --python $(PY) $(ENVS)/$*
	$(UV) pip install -q --python $(ENVS)/$* -r pyproject.toml $(call wants,$*) $(VERSIONS)
	$(ENVS)/$*/bin/python -c "import site; open(site.getsitepackages()[0] + '/amla.pth', 'w').write('$(CURDIR)/python')"
	touch $@

$(SERVERS)/node_modules/.installed: $(SERVERS)/package-lock.json
	cd $(SERVERS) && npm ci --silent --ignore-scripts
	touch $@

# It pins a LangGraph from before 1.0, but runs on today's.
$(ENVS)/codeact.added: $(ENVS)/frameworks.ready
	$(UV) pip install -q --python $(ENVS)/frameworks --no-deps langgraph-codeact==0.1.3
	touch $@
