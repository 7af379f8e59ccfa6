"""The embedding models that a catalogue can use. Read on the query worker."""

from contextlib import suppress
from typing import Literal, NamedTuple

import pressmark
lazy from pressmark.admin import encoding_model
lazy from pressmark.util import ENCODER, MULTILINGUAL_ENCODER, SPARSE_ENCODER, TOKEN_ENCODER, has_model


class EncoderModels(NamedTuple):
    """The names of the current and built-in models of one kind of vectors."""

    current: str | None
    """The model that encoded the catalogue, if any."""
    built_in: tuple[str, ...]
    missing: set[str]
    """The models that would have to be downloaded."""


def fetch_encoder_models(
    catalogue: pressmark.Catalogue,
) -> tuple[EncoderModels, EncoderModels, EncoderModels]:
    """Return the models available for the dense, sparse and token vectors of `catalogue`."""

    def fetch_models(kind: Literal["dense", "sparse", "late_interaction"], *built_in: str) -> EncoderModels:
        current = None
        with suppress(pressmark.DamagedCatalogueError):  # Encoding again repairs it.
            current = encoding_model(catalogue.path, kind)
        return EncoderModels(
            current, built_in, {name for name in (current, *built_in) if name and not has_model(name)}
        )

    return (
        fetch_models("dense", ENCODER, MULTILINGUAL_ENCODER),
        fetch_models("sparse", SPARSE_ENCODER),
        fetch_models("late_interaction", TOKEN_ENCODER),
    )
