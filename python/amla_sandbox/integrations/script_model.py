"""The sandbox tool's arguments, for frameworks that want a pydantic model."""

from pydantic import BaseModel, Field

from .arguments import CODE, LANGUAGE


class Script(BaseModel):
    code: str = Field(description=CODE)
    language: str | None = Field(default=None, description=LANGUAGE)
