"""A pair of words that dense retrieval found similar."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class NearWord:
    """The record's word that lies nearest to a query word. An illustration, or late interaction's tokens."""

    typed: str
    found: str
    cosine: float
