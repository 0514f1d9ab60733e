"""The `constraints` and `max_calls` of `create_sandbox_tool`, as capabilities."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from . import _native
from .capabilities import Constraint, MethodCapability, Param

_COMPARISON = re.compile(r"\s*(<=|>=|==|!=|<|>)\s*(-?\d+)(\.\d+|(?:\.\d+)?[eE][-+]?\d+)?\s*")
_OPERATORS = {"<": "lt", "<=": "lte", ">": "gt", ">=": "gte", "==": "eq", "!=": "ne"}


def _expand_rule(name: str, rule: object) -> list[Constraint]:
    if isinstance(rule, list | tuple | set | frozenset):
        if not any(isinstance(value, str) and _COMPARISON.fullmatch(value) for value in rule):
            return [Param(name).is_in(rule)]
    elif isinstance(rule, str):
        matches = [_COMPARISON.fullmatch(part) for part in rule.split(",")]
        if all(matches):
            return [
                Param(name)._compare(_OPERATORS[m[1]], float(m[2] + m[3]) if m[3] else int(m[2]))
                for m in filter(None, matches)
            ]
    raise ValueError(
        f"unknown shorthand {rule!r} for {name!r}: use comparisons with numbers, such as "
        '"<=1000" or ">=1, <=5", or a list of the allowed values'
    )


def _method_form(name: str) -> str:
    # A call needs only one capability, so a pattern's would add to the tools' own, not limit them.
    if not isinstance(name, str) or "*" in name:
        raise ValueError(
            f"constraints and max_calls go by a tool's name, not {name!r}; for a pattern, "
            "use capabilities=[MethodCapability(...)]"
        )
    return _native.method_form(name).decode()


@lru_cache(maxsize=8192, typed=True)
def _unconstrained(name: str, max_calls: int | None) -> MethodCapability:
    return MethodCapability(name, None, max_calls)


def expand_shorthand(
    tool_names: Iterable[str],
    constraints: Mapping[str, Mapping[str, object]],
    max_calls: Mapping[str, int] | int,
) -> list[MethodCapability]:
    """One capability for each tool, and for each other name that the shorthands mention."""
    if not isinstance(constraints, Mapping):
        raise TypeError("constraints maps tools' names to rules; pass a list as capabilities=")
    rules: dict[str, list[Constraint]] = {_method_form(name): [] for name in tool_names}
    for name, by_param in constraints.items():
        if not isinstance(by_param, Mapping):
            raise ValueError(f"the constraints of {name!r} must map parameters to rules")
        for_tool = rules.setdefault(_method_form(name), [])
        for param, rule in by_param.items():
            for_tool += _expand_rule(param, rule)
    if isinstance(max_calls, Mapping):
        budgets = {_method_form(name): count for name, count in max_calls.items()}
    else:
        budgets = dict.fromkeys(rules, max_calls)
    return [
        MethodCapability(name, rules[name], budgets.get(name))
        if rules.get(name)
        else _unconstrained(name, budgets.get(name))
        for name in rules | budgets
    ]
