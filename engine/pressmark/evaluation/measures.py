"""Effectiveness measures, which ir-measures computes with trec_eval's code."""

from dataclasses import dataclass, field
from itertools import islice
from statistics import fmean

lazy import ir_measures
lazy from ir_measures import AP, RR, IPrec, P, R, nDCG

from pressmark.errors import InputError
from pressmark.evaluation.qrels import MAX_GRADE, Qrels, Run

DEFAULT_CUTOFF, RUN_DEPTH = 10, 1_000
_RECALL_LEVELS = tuple(tenth / 10 for tenth in range(11))


@dataclass(frozen=True, slots=True)
class Evaluation:
    """The measures of one run."""

    by_query: dict[str, dict[str, float]]
    """By measure and then query id. The first measure is nDCG with linear gain."""
    curve: tuple[tuple[float, float], ...]
    """Recall, and the mean interpolated precision there."""
    run: Run = field(repr=False)
    milliseconds: float | None = None
    """The mean time to rank a query, unless the run came from a file."""

    @property
    def means(self) -> dict[str, float]:
        """Each measure's mean over the queries."""
        return {name: fmean(values.values()) for name, values in self.by_query.items()}

    @property
    def ndcg(self) -> dict[str, float]:
        """nDCG with linear gain, by query ID."""
        return next(iter(self.by_query.values()))


def _compute_measures(measures: dict[str, object], grades: Qrels, run: Run) -> dict[str, dict[str, float]]:
    """Return the values of `measures` by name and query ID. A query without results scores 0."""
    values = {measure: dict.fromkeys(grades, 0.0) for measure in measures.values()}
    nonempty_run = {name: run[name] for name in grades if run.get(name)}
    for metric in ir_measures.pytrec_eval.iter_calc(list(values), grades, nonempty_run):
        values[metric.measure][metric.query_id] = metric.value
    return {name: values[measure] for name, measure in measures.items()}


def compute_ndcg(grades: Qrels, run: Run) -> list[float]:
    """Return nDCG@10 of `run` for each query, in the order of `grades`."""
    return list(_compute_measures({"": nDCG @ DEFAULT_CUTOFF}, grades, run)[""].values())


def evaluate_run(grades: Qrels, run: Run, cutoff: int = DEFAULT_CUTOFF) -> Evaluation:
    """Return the measures of `run` at `cutoff`. Every query in `grades` counts, as 0 if `run` lacks it."""
    if not (isinstance(cutoff, int) and 1 <= cutoff <= RUN_DEPTH):
        raise InputError(t"The cutoff must be a whole number from 1 to {RUN_DEPTH:,}, not {cutoff!r}.")
    if not (grades := {query_id: query_grades for query_id, query_grades in grades.items() if query_grades}):
        raise InputError(t"There are no judgments to measure against.")
    measures = {f"nDCG@{cutoff}": nDCG @ cutoff, "MAP": AP, "MRR": RR, f"P@{cutoff}": P @ cutoff}
    measures |= {f"R@{cutoff}": R @ cutoff, "R@100": R @ 100}
    values = _compute_measures(
        measures | {str(recall): IPrec @ recall for recall in _RECALL_LEVELS}, grades, run
    )
    curve = tuple((recall, fmean(values.pop(str(recall)).values())) for recall in _RECALL_LEVELS)
    precision, recall = values[f"P@{cutoff}"], values[f"R@{cutoff}"]
    values[f"F1@{cutoff}"] = {
        query_id: 2 * precision[query_id] * recall[query_id] / (precision[query_id] + recall[query_id] or 1)
        for query_id in grades
    }
    # In a single call, ir-measures may apply these gains to the linear nDCG too.
    gains = {grade: 2**grade - 1 for grade in range(MAX_GRADE + 1)}
    values |= _compute_measures({f"nDCG-exp@{cutoff}": nDCG(gains=gains) @ cutoff}, grades, run)
    top_keys = {query_id: list(islice(run.get(query_id, ()), cutoff)) for query_id in grades}
    values[f"Judged@{cutoff}"] = {
        query_id: sum(key in grades[query_id] for key in top) / (len(top) or 1)
        for query_id, top in top_keys.items()
    }
    return Evaluation(values, curve, run)
