# The environments and the parts of `make test-integrations`.

# pip takes minutes over these two hundred packages, and uv seconds.
UV := .venv/uv/bin/uv
EXTRAS_frameworks := langgraph codeact deepagents openai-agents pydantic-ai mcp ray
EXTRAS_crewai := crewai

ADAPTERS := $(wildcard $(addprefix python/amla_sandbox/, integrations/*.py integrations/*/*.py tools/*.py))
CREWAI_ADAPTERS := $(filter %/crewai.py, $(ADAPTERS))
TYPES := -m mypy --config-file= --strict --follow-imports=silent

.PHONY: test-frameworks types-frameworks test-crewai

test-frameworks: .venv/frameworks.ready .venv/codeact.added
	.venv/frameworks/bin/python -m pytest -q tests/integrations --ignore tests/integrations/test_crewai.py

types-frameworks: .venv/frameworks.ready
	.venv/frameworks/bin/python $(TYPES) --cache-dir .venv/frameworks/mypy $(filter-out $(CREWAI_ADAPTERS), $(ADAPTERS))

# CrewAI brings the MCP SDK 1, whose sessions from_mcp takes too.
test-crewai: .venv/crewai.ready
	.venv/crewai/bin/python -m pytest -q tests/integrations/test_crewai.py tests/integrations/test_mcp_sessions.py
	.venv/crewai/bin/python $(TYPES) --cache-dir .venv/crewai/mypy $(CREWAI_ADAPTERS)

$(UV): | $(PY)
	$(PY) -m venv .venv/uv
	.venv/uv/bin/python -m pip install -q uv

.PRECIOUS: .venv/%.ready
.venv/%.ready: pyproject.toml build-support/integrations.mk | $(UV)
	$(UV) venv -q --allow-existing --python $(PY) .venv/$*
	$(UV) pip install -q --python .venv/$* -r pyproject.toml --group integrations $(EXTRAS_$*:%=--extra %) $(TESTED_$*)
	.venv/$*/bin/python -c "import site; open(site.getsitepackages()[0] + '/amla.pth', 'w').write('$(CURDIR)/python')"
	touch $@

# What only the tests use.
TESTED_frameworks := langgraph-checkpoint-sqlite opentelemetry-sdk

# It pins a LangGraph from before 1.0, but runs on today's.
.venv/codeact.added: .venv/frameworks.ready
	$(UV) pip install -q --python .venv/frameworks --no-deps langgraph-codeact==0.1.3
	touch $@
