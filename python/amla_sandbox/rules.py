"""Rules: what restricts the calls that capabilities allow. The C host applies them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import timedelta
from decimal import Decimal
from typing import Any

from .capabilities import Constraint, ConstraintSet, Rule

_Labels = str | Iterable[str]


def _listed(labels: _Labels) -> str | list[str]:
    if isinstance(labels, str):
        return labels
    # A set's order changes between processes, and a policy's text should not.
    return sorted(labels) if isinstance(labels, set | frozenset) else list(labels)


class _Conditional(Rule):
    def __init__(
        self,
        method_pattern: str,
        *,
        unless: Constraint | Iterable[Constraint] | None = None,
        after: _Labels | None = None,
        reason: str | None = None,
    ) -> None:
        exception = None
        if isinstance(unless, Constraint):
            exception = unless.data
        elif isinstance(unless, Iterable):
            exception = {"all": [constraint.data for constraint in ConstraintSet(unless)]}
        elif unless is not None:
            raise TypeError(f"unless takes a constraint, made with Param, not {unless!r}")
        labels = None if after is None else _listed(after)
        super().__init__(method_pattern, {"after": labels, "unless": exception, "reason": reason})


class Deny(_Conditional):
    """Refuses the calls that match a pattern.

    unless: a constraint under which they pass.
    after: a label, or several. The rule applies only once the sandbox has them all.
    reason: your own words, for the model and the audit trail.
    """

    kind = "deny"


class Ask(_Conditional):
    """Pauses the calls that match a pattern, until `decide` or `on_ask` answers. See Deny."""

    kind = "ask"


class Budget(Rule):
    """Limits all the calls that match a pattern, together.

    calls: how many there may be.
    total: for each parameter, the most that its values may add up to.
    per: the seconds of a sliding window. Without it, the budget is never refilled.
    """

    kind = "budget"

    def __init__(
        self,
        method_pattern: str,
        *,
        calls: int | None = None,
        total: Mapping[str, float | Decimal] | None = None,
        per: float | timedelta | None = None,
    ) -> None:
        seconds = per.total_seconds() if isinstance(per, timedelta) else per
        super().__init__(method_pattern, {"calls": calls, "total": total, "per": seconds})


class Label(Rule):
    """Labels the sandbox, for good, as soon as it calls a tool that matches a pattern."""

    kind = "label"

    def __init__(self, method_pattern: str, label: _Labels) -> None:
        super().__init__(method_pattern, {"as": _listed(label)})


def read_rule(data: Mapping[str, Any]) -> Rule:
    """From data that the host has checked."""
    kind = next(kind for kind in (Deny, Ask, Budget, Label) if kind.kind in data)
    rule: Rule = object.__new__(kind)
    Rule.__init__(rule, data[kind.kind], {k: v for k, v in data.items() if k != kind.kind})
    return rule
