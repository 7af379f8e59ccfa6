"""The arithmetic of a score, as a tree that any program can recompute."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

Operation = Literal["value", "sum", "difference", "product", "quotient", "log", "power", "min", "max"]

_OPERATOR_SYMBOLS = {"sum": " + ", "difference": " − ", "product": " × ", "quotient": " ÷ ", "power": " ^ "}


@dataclass(frozen=True, slots=True)
class Explanation:
    """`value` is `op` applied to the values of `parts`; a leaf's `op` is "value"."""

    label: str
    value: float
    op: Operation = "value"
    parts: tuple[Explanation, ...] = ()

    @property
    def working(self) -> str:
        """This step with its numbers filled in, as in "2 × 1.5"; empty for a leaf."""
        numbers = [f"{part.value:.6g}" for part in self.parts]
        if self.op in _OPERATOR_SYMBOLS:
            return _OPERATOR_SYMBOLS[self.op].join(numbers)
        return f"{'ln' if self.op == 'log' else self.op}({', '.join(numbers)})" if numbers else ""

    def walk(self, depth: int = 0) -> Iterator[tuple[int, Explanation]]:
        """Yield (depth, node) for this node and its descendants, in pre-order."""
        yield depth, self
        for part in self.parts:
            yield from part.walk(depth + 1)

    def to_json(self) -> dict[str, Any]:
        """Return the tree as nested dictionaries."""
        parts = [part.to_json() for part in self.parts]
        return {"label": self.label, "value": self.value, "op": self.op, "parts": parts}

    def to_text(self) -> str:
        """Return the tree as indented lines."""
        return "\n".join(
            f"{'  ' * depth}{node.value:.6g}  {node.label}"
            + (f" = {node.working}" if len(node.parts) > 1 else "")
            for depth, node in self.walk()
        )

    def __str__(self) -> str:
        return self.to_text()
