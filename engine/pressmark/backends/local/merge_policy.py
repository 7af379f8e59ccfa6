"""Chooses the segments to merge."""

from collections.abc import Sequence

from pressmark.index.writing.segment_writer import SEGMENT_LIMITS
from pressmark.store.manifest import SegmentEntry
from pressmark.store.stored_fields.reader import ORIGINALS_FILE, RECORDS_FILE

_MAX_SEGMENTS_PER_TIER, _TIER_RATIO = 3, 3
_FLOOR_COST = 500
"""A segment that costs less is always merged."""
_MIN_LIVE_FRACTION = 0.75


def get_stored_bytes(entry: SegmentEntry) -> int:
    """Return the size of the segment's compressed records and originals."""
    return entry.files[RECORDS_FILE].size + entry.files[ORIGINALS_FILE].size


def estimate_cost(entry: SegmentEntry) -> float:
    """Return the cost of merging, in ordinary records: a thesis takes as long as hundreds."""
    return max(entry.stored, get_stored_bytes(entry) / 1000) * entry.live / entry.stored


def _select_in_tier(entries: list[SegmentEntry]) -> list[SegmentEntry]:
    """Return the smallest segments if there are too many, and each next one that is not much larger."""
    remaining = sorted(entries, key=estimate_cost)
    selected, remaining = remaining[:1], remaining[1:]
    while remaining:
        cost, is_over_limit = estimate_cost(remaining[0]), len(entries) > _MAX_SEGMENTS_PER_TIER
        is_similar_size = is_over_limit and cost <= _TIER_RATIO * sum(map(estimate_cost, selected))
        if not (cost < _FLOOR_COST or is_similar_size or len(remaining) >= _MAX_SEGMENTS_PER_TIER):
            break
        selected.append(remaining.pop(0))
    return selected if len(selected) > 1 else []


def select_merges(entries: Sequence[SegmentEntry]) -> list[SegmentEntry]:
    """Return those of one audience's segments that are to be rewritten together.

    Every segment and deleted record slows a search, but merging rewrites each record. Large segments
    form a tier of their own, so that a small update seldom pays for merging them.
    """
    # Merging a segment that is half full would only split the result again.
    eligible = [
        entry
        for entry in entries
        if 2 * entry.live < SEGMENT_LIMITS["digests"]
        and 8 * get_stored_bytes(entry) < SEGMENT_LIMITS["packed"]
    ]
    boundary = max(max(map(estimate_cost, entries), default=0) / _TIER_RATIO, _FLOOR_COST)
    selected = _select_in_tier([entry for entry in eligible if estimate_cost(entry) < boundary])
    selected += _select_in_tier([entry for entry in eligible if estimate_cost(entry) >= boundary])
    return selected + [
        entry for entry in entries if entry not in selected and entry.live < _MIN_LIVE_FRACTION * entry.stored
    ]
