"""Numbered sets: #2 in a query refers to the second history entry, including its filters."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pressmark
from pressmark_desktop.models.search_state import RANGE_FILTERS, SearchState


def expand_set_references(search: SearchState, sets: Sequence[SearchState], match: Any) -> SearchState:
    """Return `search` with each #N replaced by `sets[N - 1]` as text; `match` is the default operator."""
    if pressmark.expand_sets(search.text, [entry.text for entry in sets], match) == search.text:
        return search
    return replace(
        search,
        text=pressmark.expand_sets(search.text, [to_query_text(entry, match) for entry in sets], match),
    )


def to_query_text(search: SearchState, match: Any) -> str:
    """Return query text equivalent to `search` with its filters; `match` is the default operator."""
    text = search.interpreted_text or search.text
    rows = [pressmark.FormRow(match="any word" if search.match == "any" else "all words", text=text)]
    for key, values in search.filters.items():
        facet = key.removeprefix("-")
        if facet in RANGE_FILTERS:
            bounds = "..".join("" if bound is None else str(bound) for bound in values)
            text = pressmark.form_to_text([pressmark.FormRow(field=facet, text=bounds)])
        elif facet == "has":
            text = " OR ".join(f"{field}:*" for field in values)
        else:
            text = " OR ".join(pressmark.heading_query(facet, str(value)) for value in values)
        rows.append(pressmark.FormRow("AND" if facet == key else "NOT", text=text))
    return pressmark.form_to_text(rows, match)
