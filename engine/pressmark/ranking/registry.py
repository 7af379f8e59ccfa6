"""Every ranker. The command line, the window and the contract tests all follow this list."""

from dataclasses import replace

from pressmark.errors import InputError
from pressmark.i18n import translate_text
from pressmark.ranking.base import Ranker, RankerInfo
from pressmark.ranking.bim import BinaryIndependence
from pressmark.ranking.bm25 import BM25
from pressmark.ranking.boolean import Boolean
from pressmark.ranking.dirichlet import Dirichlet
from pressmark.ranking.jelinek_mercer import JelinekMercer
from pressmark.ranking.pnorm import PNorm
from pressmark.ranking.tfidf import TfIdf

_RANKERS = {
    ranker.info.name: ranker
    for ranker in (BM25, Dirichlet, JelinekMercer, Boolean, PNorm, TfIdf, BinaryIndependence)
}


def rankers() -> dict[str, RankerInfo]:
    """Return the description of every ranker, by name."""
    return {name: _translate_info(ranker.info) for name, ranker in _RANKERS.items()}


def _translate_info(info: RankerInfo) -> RankerInfo:
    parameters = tuple(
        replace(item, description=translate_text(item.description)) for item in info.parameters
    )
    label, description = translate_text(info.label), translate_text(info.description)
    return replace(info, label=label, description=description, parameters=parameters)


def get_ranker_class(name: str) -> type[Ranker]:
    """Return the ranker called `name`, or raise `InputError`."""
    if name not in _RANKERS:
        raise InputError(t"There is no ranker {name}. The rankers are {', '.join(_RANKERS)}.")
    return _RANKERS[name]
