"""The sandbox as a CrewAI tool."""

from typing import Any

from crewai.tools import BaseTool
from pydantic import PrivateAttr

from ..agent_tool import SandboxTool
from .script_model import Script


def never_cache(*call: object, **named: object) -> bool:
    """A sandbox has state, so the same script can give another result."""
    return False


class CrewSandboxTool(BaseTool):
    _tool: SandboxTool = PrivateAttr()

    def _run(self, code: str, language: str | None = None) -> str:
        return self._tool.call({"code": code, "language": language})

    async def _arun(self, code: str, language: str | None = None) -> Any:
        return await self._tool.acall({"code": code, "language": language})


def crewai_tool(tool: SandboxTool, name: str, description: str) -> CrewSandboxTool:
    made = CrewSandboxTool(
        name=name, description=description, args_schema=Script, cache_function=never_cache
    )
    made._tool = tool
    return made
