"""A learned ranking model: regression trees, stored as plain numbers in a profile."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated

import msgspec
import numpy as np
import xxhash

from pressmark.records.fields import TEXT_FIELDS
from pressmark.util.arrays import Array

LEXICAL_FEATURES = {
    "score": t"its score so far",
    "bm25": t"BM25 of the typed words",
    **{f"bm25 {field}": t"BM25 of its {field}" for field in TEXT_FIELDS},
    "lm-dirichlet": t"Dirichlet likelihood",
    "lm-jm": t"Jelinek-Mercer likelihood",
    "coverage": t"how much of the query it has",
    "phrase": t"how close together the words are",
    "neighbours": t"support from similar records",
    "citations": t"how often it is cited",
    "endorsements": t"how often it has been judged relevant",
    "year": t"its year",
    "completeness": t"how many of its fields are filled",
    "length": t"its length",
    "query length": t"the length of the query",
}
DENSE_FEATURES = {
    "cosine": t"its cosine with the query",
    "meaning": t"its share by meaning",
    "likeness to the best matches": t"its likeness to the best matches",
    "cross-encoder": t"the cross-encoder's verdict",
    "late interaction": t"late interaction",
    "learned terms": t"its share by learned terms",
    "generated passage": t"its likeness to the generated passage",
    "language model": t"the language model's score",
}
FEATURES = LEXICAL_FEATURES | DENSE_FEATURES
"""Each feature's name, which saved models store, and its label. No feature describes the user."""
_MAX_NODES, _MAX_DEPTH, _MAX_NODE_VALUE = 100_000, 32, 1e6


def make_qrels_key(record_id: str, source: str | None = None) -> str:
    """Return a record's key in judgments and runs, without spaces. `source` distinguishes equal IDs."""
    return "_".join((record_id if source is None else f"{record_id}@{source}").split())


def hash_qrels_key(key: str) -> str:
    """Return a hash of `key`, so that a shared profile does not list the IDs of private records."""
    return xxhash.xxh3_64_hexdigest(key.encode(errors="replace"))


class RegressionTree(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One tree as parallel tuples indexed by node. The root is node 0."""

    feature: tuple[int, ...]
    """An index into the model's `features`."""
    threshold: tuple[float, ...]
    left: tuple[int, ...]
    """The child for values up to the threshold; other values go to the next node. 0 at a leaf."""
    value: tuple[float, ...]

    def __post_init__(self) -> None:
        if not 0 < len(self.feature) == len(self.threshold) == len(self.left) == len(self.value):
            raise ValueError("a tree's lists must be equally long")
        depths = [0] * len(self.left)
        for node, left in enumerate(self.left):
            if left:
                if not node < left < len(self.left) - 1 or depths[node] >= _MAX_DEPTH:
                    raise ValueError(f"a tree's branches must lead onward, at most {_MAX_DEPTH} deep")
                depths[left : left + 2] = (max(depths[node] + 1, depth) for depth in depths[left : left + 2])
        if not all(abs(value) <= _MAX_NODE_VALUE for value in self.value) or any(
            map(math.isnan, self.threshold)
        ):
            raise ValueError("a tree's values must be ordinary numbers")


class TreeEnsemble(msgspec.Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    """Gradient-boosted trees whose output is added to a doc's first-stage score."""

    features: tuple[str, ...]
    trees: tuple[RegressionTree, ...]
    endorsements: Mapping[str, Annotated[int, msgspec.Meta(ge=0, le=10**9)]] = {}
    """By `hash_qrels_key`, the number of training queries for which a record was relevant."""

    def __post_init__(self) -> None:
        for name in set(self.features) - FEATURES.keys():
            raise ValueError(f"there is no feature {name}")
        if not 0 < sum(len(tree.left) for tree in self.trees) <= _MAX_NODES:
            raise ValueError(f"a model has from 1 to {_MAX_NODES:,} nodes")
        if not all(
            0 <= feature_index < len(self.features) for tree in self.trees for feature_index in tree.feature
        ):
            raise ValueError("a tree uses a feature that the model does not list")

    @cached_property
    def _nodes(self) -> tuple[Array, Array, Array, Array, Array]:
        """The root indexes, followed by the concatenated columns of all trees."""
        sizes = [len(tree.left) for tree in self.trees]
        roots = np.cumsum([0, *sizes[:-1]])
        feature, threshold, left, value = (
            np.concatenate([getattr(tree, name) for tree in self.trees])
            for name in RegressionTree.__struct_fields__
        )
        return roots, feature, threshold, np.where(left > 0, left + roots.repeat(sizes), 0), value

    def compute_contributions(self, feature_values: Array) -> Array:
        """Return each feature's contribution to each doc, in the (feature, doc) shape of `feature_values`.

        Each split's change in expected value is attributed to its feature (Saabas, 2014), so the
        contributions sum to the prediction minus the roots' values.
        """
        roots, feature, threshold, left, value = self._nodes
        doc_count, cells = feature_values.shape[1], feature_values.ravel()
        roots = roots[left[roots] > 0]
        nodes, docs = roots.repeat(doc_count), np.tile(np.arange(doc_count), len(roots))
        contributions = np.zeros(feature_values.size)
        while len(nodes):
            cell_indexes = feature[nodes] * doc_count + docs
            children = left[nodes] + (cells[cell_indexes] > threshold[nodes])
            contributions += np.bincount(cell_indexes, value[children] - value[nodes], feature_values.size)
            is_internal = left[children] > 0
            nodes, docs = children[is_internal], docs[is_internal]
        return contributions.reshape(feature_values.shape)
