"""The values that rankers compute with: arrays to score many docs, or `TracedValue` to explain one."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from string.templatelib import Template
from typing import Any

import numpy as np

from pressmark.i18n import tr
from pressmark.ranking.explanation import Explanation, Operation

ScoreValue = Any
"""A float, an array of floats or a `TracedValue`. A formula uses only what all three can do."""

_DEFAULT_LABELS: dict[Operation, Template] = {
    "sum": t"sum",
    "difference": t"difference",
    "product": t"product",
    "quotient": t"ratio",
    "power": t"power",
    "log": t"natural logarithm",
    "min": t"least",
    "max": t"greatest",
}


class TracedValue:
    """A number that records the expression tree that computed it."""

    __slots__ = ("node",)
    # Makes a NumPy scalar on the left defer to the reflected operators.
    __array_ufunc__ = None

    def __init__(self, node: Explanation) -> None:
        self.node = node

    def __add__(self, other: ScoreValue) -> TracedValue:
        return _trace_operation("sum", sum, self, other)

    def __radd__(self, other: ScoreValue) -> TracedValue:
        return _trace_operation("sum", sum, other, self)

    def __mul__(self, other: ScoreValue) -> TracedValue:
        return _trace_operation("product", math.prod, self, other)

    def __rmul__(self, other: ScoreValue) -> TracedValue:
        return _trace_operation("product", math.prod, other, self)

    def __sub__(self, other: ScoreValue) -> TracedValue:
        return _trace_operation("difference", lambda pair: pair[0] - pair[1], self, other)

    def __rsub__(self, other: ScoreValue) -> TracedValue:
        return _to_traced(other) - self

    def __neg__(self) -> TracedValue:
        return _to_traced(0) - self

    def __truediv__(self, other: ScoreValue) -> TracedValue:
        if not _to_traced(other).node.value:
            return trace_constant(t"nothing to divide by, so zero", 0)
        return _trace_operation("quotient", lambda pair: pair[0] / pair[1], self, other)

    def __rtruediv__(self, other: ScoreValue) -> TracedValue:
        return _to_traced(other) / self

    def __pow__(self, other: ScoreValue) -> TracedValue:
        return _trace_operation("power", lambda pair: math.pow(*pair), self, other)

    def __rpow__(self, other: ScoreValue) -> TracedValue:
        return _to_traced(other) ** self


def trace_constant(label: Template | str, value: float) -> TracedValue:
    """Return `value` as a traced leaf with `label`."""
    return TracedValue(Explanation(tr(label), float(value)))


def _to_traced(operand: ScoreValue) -> TracedValue:
    return operand if isinstance(operand, TracedValue) else trace_constant(t"constant", operand)


def _trace_operation(
    op: Operation, compute: Callable[[list[float]], float], *operands: ScoreValue
) -> TracedValue:
    """Return the traced result of `compute` on `operands`, flattening nested sums and products."""
    parts = [_to_traced(operand).node for operand in operands]
    value = float(compute([part.value for part in parts]))
    if op in ("sum", "product") and parts[0].op == op and parts[0].label == tr(_DEFAULT_LABELS[op]):
        parts[:1] = parts[0].parts
    return TracedValue(Explanation(tr(_DEFAULT_LABELS[op]), value, op, tuple(parts)))


def _has_traced(operands: Sequence[ScoreValue]) -> bool:
    return any(isinstance(operand, TracedValue) for operand in operands)


def with_label(label: Template | str, operand: ScoreValue) -> ScoreValue:
    """Return `operand`, labelled `label` in an explanation if it is traced."""
    if not isinstance(operand, TracedValue):
        return operand
    if operand.node.op in _DEFAULT_LABELS and operand.node.label == tr(_DEFAULT_LABELS[operand.node.op]):
        return TracedValue(replace(operand.node, label=tr(label)))
    return TracedValue(Explanation(tr(label), operand.node.value, "sum", (operand.node,)))


def log(operand: ScoreValue) -> ScoreValue:
    """Return the natural logarithm of `operand`."""
    if isinstance(operand, TracedValue):
        return _trace_operation("log", lambda values: math.log(*values), operand)
    return math.log(operand) if isinstance(operand, float) and operand > 0 else np.log(operand)


def sum_values(operands: Sequence[ScoreValue]) -> ScoreValue:
    """Return the element-wise sum of `operands`, or 0 if there are none."""
    if _has_traced(operands):
        return _trace_operation("sum", sum, *operands)
    return reduce(np.add, operands) if operands else 0.0


def minimum(*operands: ScoreValue) -> ScoreValue:
    """Return the element-wise minimum of `operands`."""
    return _trace_operation("min", min, *operands) if _has_traced(operands) else reduce(np.minimum, operands)


def maximum(*operands: ScoreValue) -> ScoreValue:
    """Return the element-wise maximum of `operands`."""
    return _trace_operation("max", max, *operands) if _has_traced(operands) else reduce(np.maximum, operands)


def to_explanation(label: str, operand: ScoreValue) -> Explanation:
    """Return the expression tree of `operand`, with `label` at its root."""
    node: Explanation = (
        with_label(label, operand).node
        if isinstance(operand, TracedValue)
        else trace_constant(label, operand).node
    )
    return node
