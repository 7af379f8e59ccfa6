"""Profiles: named ranking settings, stored as TOML files."""

import ntpath
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec.structs import asdict, replace

from pressmark.errors import InputError
from pressmark.ranking.registry import get_ranker_class
from pressmark.ranking.tree_ensemble import TreeEnsemble
from pressmark.records.fields import TEXT_FIELDS
from pressmark.util.files import write_atomic
from pressmark.util.model_registry import CROSS_ENCODER, LANGUAGE_MODEL, meaning_is_installed
from pressmark.util.paths import home

MAX_FIELD_WEIGHT, MIN_FIELD_WEIGHT = 1e6, 1e-6
MAX_RERANK_WINDOW = 1_000
_BUILT_IN_NAMES = ("catalogue", "topic", "textbook", "meaning")
_NAME_PATTERN = re.compile(r"\w[\w \-]{0,79}")

BoostWeight = Annotated[float, msgspec.Meta(ge=0, le=100)]


class BoostWeights(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Additive boosts, each as a multiple of the score range of the terms concerned."""

    exact_title: BoostWeight = 0.0
    title_without_article: BoostWeight = 0.0
    title_and_author: BoostWeight = 0.0
    as_typed: BoostWeight = 0.0
    phrase: BoostWeight = 0.0
    variant: BoostWeight = 0.0
    """For another spacing of a compound, or a form from the vocabulary."""
    qualifier: BoostWeight = 0.0
    """For the year, edition, series number or format that the text gives."""
    author: BoostWeight = 0.0
    """For a work by the person whom the text names, unless its title has the name."""
    work_size: BoostWeight = 0.0
    """For a work with many editions or copies, in a list of works, or for a name or a respelled text."""


class TopicalSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The stages for subject searches. Each is off at 0."""

    light_words: bool = False
    """With `match = "any"`, ignore query stop words such as "what" and "of"."""
    conversation: bool = False
    """With `match = "any"`, ignore a long request's framing, such as "I would be grateful for"."""
    burstiness: Annotated[float, msgspec.Meta(ge=0, le=2)] = 0.0
    """The exponent of a query term's mean frequency per doc, which multiplies its weight."""
    added_words: BoostWeight = 0.0
    """The total weight of feedback terms, as a multiple of the query terms'. At 0, feedback is RM3."""
    neighbours: BoostWeight = 0.0
    """The weight of neighbour smoothing."""


class DenseSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The stages of dense retrieval. Weights are multiples of the lexical score's, and each is off at 0."""

    weight: BoostWeight = 0.0
    """The weight of the cosine similarity of query and record. At 0, every dense stage is off."""
    fusion: Literal["weighted", "rrf"] = "weighted"
    rrf_k: Annotated[float, msgspec.Meta(ge=0, le=10_000)] = 60.0
    nearest: Annotated[int, msgspec.Meta(ge=1, le=MAX_RERANK_WINDOW)] = 100
    """The number of nearest neighbours that dense retrieval may add to the matches."""
    least: Annotated[float, msgspec.Meta(ge=0, lt=1)] = 0.25
    """A neighbour's cosine must exceed the baseline by this fraction of the baseline's distance to 1."""
    subtract_least: bool = True
    """Scale cosines from `least` to the best. If False, scale them from the baseline."""
    calibrate: bool = False
    """Scale cosines absolutely, from the query's mean cosine with unrelated texts and not from 0."""
    feedback: BoostWeight = 0.0
    neighbours: BoostWeight = 0.0
    cross_encoder: BoostWeight = 0.0
    cross_encoder_model: str = CROSS_ENCODER
    late_interaction: BoostWeight = 0.0
    """The weight of MaxSim over the token vectors that the catalogue stores."""
    reread: Annotated[int, msgspec.Meta(ge=2, le=200)] = 20
    """The number of top results that the cross-encoder, late interaction and the language model re-rank."""
    sparse: BoostWeight = 0.0
    """The weight of the dot product of learned term weights, which the catalogue stores."""
    hyde: BoostWeight = 0.0
    """The weight of the cosine with a passage that the language model generates from the query."""
    query_likelihood: BoostWeight = 0.0
    """The weight of the language model's log-probability of the query, given the passage."""
    language_model: str = LANGUAGE_MODEL

    def get_min_cosine(self, baseline: float) -> float:
        """Return the cosine that `least` stands for, where unrelated texts have the cosine `baseline`."""
        return baseline + self.least * (1 - baseline)

    def get_required_models(self) -> dict[str, str]:
        """Return the cross-encoder and the language model by setting name, each if a stage runs it."""
        weights = {
            "cross_encoder_model": self.cross_encoder,
            "language_model": self.hyde + self.query_likelihood,
        }
        return {name: getattr(self, name) for name, weight in weights.items() if weight}


class Profile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A ranker with its parameters, field weights, match mode, boosts and re-ranking stages."""

    name: str = ""
    description: str = ""
    ranker: str = "bm25"
    match: Literal["all", "any"] = "all"
    stemming: bool = True
    feedback: bool = False
    weights: Mapping[str, float] = {}
    params: Mapping[str, float] = {}
    evidence: BoostWeights = BoostWeights()
    topical: TopicalSettings = TopicalSettings()
    meaning: DenseSettings = DenseSettings()
    reranked: Annotated[int, msgspec.Meta(ge=1, le=MAX_RERANK_WINDOW)] = MAX_RERANK_WINDOW
    """The number of top results that the re-rankers see."""
    model: TreeEnsemble | msgspec.UnsetType = msgspec.UNSET
    """Learned from judgments. It re-ranks the top results."""
    relax: bool | None = None
    """Interpret free text, fall back to the closest records, and match titles that look like syntax.

    If a file omits it, it is on when `evidence.exact_title` is.
    """
    search_variants: bool | None = None
    """Also match other spacings of compounds and vocabulary forms.

    If a file omits it, it is on when `evidence.variant` is.
    """
    match_titles: bool | None = None
    """Also match a record whose title is the text but for spacing, punctuation or an article.

    If a file omits it, it is on when any of the three title boosts is.
    """
    match_title_by_author: bool | None = None
    """Do not require the "by" of "Emma by Jane Austen" if a record has that title and author.

    If a file omits it, it is on when `evidence.title_and_author` is.
    """

    def changed(
        self,
        ranker: str | None = None,
        weights: Mapping[str, float] | None = None,
        params: Mapping[str, float] | None = None,
        meaning: Mapping[str, object] | None = None,
        **settings: Any,
    ) -> Profile:
        """Return a validated copy with the arguments that are not None, and with every default filled in."""
        overrides = {name: value for name, value in settings.items() if value is not None}
        if overrides.get("match", "all") not in ("all", "any"):
            raise InputError(t'Match must be "all" or "any", not "{overrides["match"]}".')
        if meaning:
            overrides["meaning"] = _validate_dense_settings({**asdict(self.meaning), **meaning})
        boosts = overrides.get("evidence", self.evidence)
        if self.relax is None:
            overrides.setdefault("relax", boosts.exact_title > 0)
        if self.match_titles is None:
            title_boosts = boosts.exact_title, boosts.title_without_article, boosts.title_and_author
            overrides.setdefault("match_titles", any(title_boosts))
        if self.match_title_by_author is None:
            overrides.setdefault("match_title_by_author", boosts.title_and_author > 0)
        if self.search_variants is None:
            overrides.setdefault("search_variants", boosts.variant > 0)
        # A profile's parameters belong to its own ranker.
        inherited_params = self.params if ranker in (None, self.ranker) else {}
        ranker = ranker or self.ranker
        return replace(
            self,
            ranker=ranker,
            weights=_validate_field_weights({**self.weights, **(weights or {})}),
            params=get_ranker_class(ranker).validate_params({**inherited_params, **(params or {})}),
            **overrides,
        )


def _validate_dense_settings(settings: Mapping[str, object]) -> DenseSettings:
    """Return `settings` converted to their types, or raise `InputError`."""
    for name in settings.keys() - DenseSettings.__struct_fields__:
        raise InputError(
            t"Meaning has no setting {name}. It has {', '.join(DenseSettings.__struct_fields__)}."
        )
    try:
        return msgspec.convert(settings, DenseSettings, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(t"Cannot use that setting of meaning: {error}.") from error


def _validate_field_weights(weights: Mapping[str, float]) -> dict[str, float]:
    """Return a weight for every text field, 1 by default, or raise `InputError`."""
    for field, weight in weights.items():
        if field not in TEXT_FIELDS:
            raise InputError(t"There is no field {field} to weight. The fields are {', '.join(TEXT_FIELDS)}.")
        if not (
            isinstance(weight, int | float)
            and (weight == 0 or MIN_FIELD_WEIGHT <= weight <= MAX_FIELD_WEIGHT)
        ):
            raise InputError(
                t"The weight of {field} must be 0, or from {MIN_FIELD_WEIGHT:f} to {MAX_FIELD_WEIGHT:,.0f},"
                t" not {weight!r}."
            )
    return {field: float(weights.get(field, 1)) for field in TEXT_FIELDS}


@lru_cache(16)
def _decode_profile(content: bytes, name: str) -> Profile:
    """Return the validated profile called `name` in the TOML `content`."""
    return replace(msgspec.toml.decode(content.decode("utf-8-sig"), type=Profile), name=name).changed()


def _read_profile(path: Path) -> Profile:
    try:
        return _decode_profile(path.read_bytes(), path.stem)
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise InputError(t"Cannot use the profile {path}: {error}") from error


@cache
def _load_built_in_profile(name: str) -> Profile:
    return _decode_profile(files("pressmark_data").joinpath("profiles", f"{name}.toml").read_bytes(), name)


def _list_saved_profiles() -> dict[str, Path]:
    """Return the paths of the user's profiles, by name."""
    return {path.stem: path for path in sorted((home() / "profiles").glob("*.toml"))}


def profiles() -> dict[str, Profile]:
    """Return the built-in profiles and then the user's, by name.

    A profile that is unreadable or needs a missing extra is omitted; using it by name raises the error.
    """
    available = {name: _load_built_in_profile(name) for name in _BUILT_IN_NAMES}
    for name, path in _list_saved_profiles().items():
        with suppress(InputError):
            available.setdefault(name, _read_profile(path))
    return {
        name: profile
        for name, profile in available.items()
        if not profile.meaning.weight or meaning_is_installed()
    }


def find_profile(profile: Profile | str | os.PathLike[str]) -> Profile:
    """Return `profile` itself, the profile of that name, or the one in that TOML file."""
    if isinstance(profile, Profile):
        return profile
    if profile in _BUILT_IN_NAMES:
        return _load_built_in_profile(profile)
    path = _list_saved_profiles().get(str(profile), Path(profile))
    if path.suffix.lower() != ".toml":
        raise InputError(t"There is no profile {profile}. The profiles are {', '.join(profiles())}.")
    return _read_profile(path)


def save_profile(profile: Profile, name: str) -> Path:
    """Save `profile` under `name` in the user's directory, and return its path."""
    name = name.strip()
    if name.lower() in _BUILT_IN_NAMES:
        raise InputError(t"{name} is a built-in profile. Choose another name.")
    if not _NAME_PATTERN.fullmatch(name):
        raise InputError(t"A profile's name has 1 to 80 letters, digits, spaces and hyphens.")
    if ntpath.isreserved(f"{name}.toml"):
        raise InputError(t"{name} is a device name on Windows, so no file can have it. Choose another name.")
    path = home() / "profiles" / f"{name}.toml"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(path, msgspec.toml.encode(replace(profile, name=name).changed()))
    except OSError as error:
        raise InputError(t"Cannot save {path}: {error.strerror}.") from error
    return path
