"""nDCG@10 on judged test collections, and on stress variants of them.

DIRECTORY has a subdirectory for each collection in BEIR's layout: corpus.jsonl.gz, queries.jsonl and
qrels/test.tsv.
"""

import argparse
import json
import random
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
import xxhash
from msgspec.structs import replace

import pressmark
from benchmarks.arguments import parse_existing_path, parse_positive_int
from benchmarks.judged_variants import VARIANTS, JudgedCollection, read_split
from benchmarks.tables import print_table
from pressmark.evaluation.measures import DEFAULT_CUTOFF, compute_ndcg
from pressmark.evaluation.qrels import Judgments
from pressmark.evaluation.runner import generate_run
from pressmark.ranking.profile import Profile, TopicalSettings, find_profile
from pressmark.util.arrays import Array

_BASELINE = replace(find_profile("textbook"), topical=TopicalSettings(light_words=True))


@dataclass(frozen=True, slots=True)
class Workload:
    """The collections and variants to measure, and the directory that keeps their catalogues."""

    collections: Sequence[Path]
    variants: Sequence[str]
    work_directory: Path
    max_queries: int | None

    def measure_profiles(self, profiles: Sequence[Profile]) -> Array:
        """Return the mean nDCG@10 by profile, variant and collection."""
        scores = np.empty((len(profiles), len(self.variants), len(self.collections)))
        with_vectors = any(profile.meaning.weight for profile in profiles)
        for collection_index, original in enumerate(map(JudgedCollection.read, self.collections)):
            for variant_index, variant in enumerate(self.variants):
                collection = VARIANTS[variant](original)
                judgments = sample_queries(collection.judgments, self.max_queries)
                path = build_catalogue(collection, self.work_directory)
                if with_vectors:
                    pressmark.embed(path)
                with pressmark.open(path) as catalogue:
                    scores[:, variant_index, collection_index] = [
                        fmean(measure_queries(catalogue, judgments, profile)) for profile in profiles
                    ]
        return scores


def build_catalogue(collection: JudgedCollection, work_directory: Path) -> Path:
    """Return the catalogue of `collection` in `work_directory`. Variants with equal documents share one."""
    content = "".join(f"{json.dumps(document)}\n" for document in collection.documents).encode()
    path = work_directory / xxhash.xxh3_64_hexdigest(content)
    if not path.exists():
        work_directory.mkdir(parents=True, exist_ok=True)
        (corpus := work_directory / "corpus.jsonl").write_bytes(content)
        pressmark.import_files(path, [corpus])
    return path


def sample_queries(judgments: Judgments, max_queries: int | None) -> Judgments:
    """Return a seeded sample of at most `max_queries` of the judged queries, or all of them."""
    queries = list(judgments.get_judged_queries().items())
    sample = dict(random.Random(0).sample(queries, min(len(queries), max_queries or len(queries))))
    return Judgments(sample, {query_id: judgments.grades[query_id] for query_id in sample})


def measure_queries(catalogue: pressmark.Catalogue, judgments: Judgments, profile: Profile) -> list[float]:
    """Return the nDCG@10 of `profile` for each query."""
    run, _ = generate_run(catalogue, judgments, {"profile": profile}, DEFAULT_CUTOFF, lambda _: None)
    return compute_ndcg(judgments.grades, run)


def format_scores(scores: Array) -> list[str]:
    """Return `scores` and their mean as table cells."""
    return [f"{score:.3f}" for score in (*scores, scores.mean())]


def _print_by_collection(workload: Workload, profiles: Mapping[str, Profile]) -> None:
    scores = workload.measure_profiles(list(profiles.values()))
    for index, variant in enumerate(workload.variants):
        print_table(
            [f"nDCG@10, {variant}", *(path.name for path in workload.collections), "mean"],
            ([name, *format_scores(row[index])] for name, row in zip(profiles, scores, strict=True)),
        )


def count_winning_folds(gains: Array) -> int:
    """Return for how many collections the mean of the other collections' `gains` is positive."""
    return int(np.count_nonzero(gains.sum() - gains > 0))


def select_by_other_collections(scores: Array) -> Array:
    """Return by collection the profile that is best on the others. `scores` is (profile, collection)."""
    choices: Array = (scores.sum(axis=1, keepdims=True) - scores).argmax(axis=0)
    return choices


def _print_ablation(workload: Workload, profiles: Mapping[str, Profile]) -> None:
    """Print each profile by variant, and in how many leave-one-collection-out folds it beats the first.

    The last row scores each collection under the profile that is best on the other collections.
    """
    scores = workload.measure_profiles(list(profiles.values()))
    headings = ["nDCG@10", *workload.variants, "mean"]
    rows = [[name, *format_scores(row.mean(axis=1))] for name, row in zip(profiles, scores, strict=True)]
    if len(workload.collections) > 1:
        by_collection = scores.mean(axis=1)
        headings.append("folds won")
        for row, gains in zip(rows, by_collection - by_collection[0], strict=True):
            row.append(str(count_winning_folds(gains)))
        choices = select_by_other_collections(by_collection)
        held_out = scores[choices, :, np.arange(len(choices))].mean(axis=0)
        rows.append(["leave one collection out", *format_scores(held_out), ""])
    print_table(headings, rows)


def compare_rankers(workload: Workload) -> None:
    """Print every ranker under the textbook profile."""
    textbook = find_profile("textbook")
    _print_by_collection(workload, {f"`{name}`": textbook.changed(name) for name in pressmark.rankers()})


def compare_profiles(workload: Workload) -> None:
    """Print the profiles that need no vectors, beside BM25 with a stop list."""
    profiles = {f"`{name}`": find_profile(name) for name in ("catalogue", "topic")}
    _print_by_collection(workload, {"BM25 with a stop list": _BASELINE, **profiles})


def ablate_topic(workload: Workload) -> None:
    """Print the topic profile with each stage turned off."""
    topic = find_profile("topic")
    stages = {
        f"no `{name}`": replace(topic, topical=replace(topic.topical, **{name: False}))
        for name in ("conversation", "light_words", "burstiness", "neighbours")
    }
    stages["no `added_words`"] = replace(topic, feedback=False)
    stages["no `phrase`"] = replace(topic, evidence=replace(topic.evidence, phrase=0))
    _print_ablation(workload, {"`topic`": topic, **stages, "BM25 with a stop list": _BASELINE})


def _change_meaning(**settings: object) -> Profile:
    return find_profile("meaning").changed(meaning=settings)


def ablate_meaning(workload: Workload) -> None:
    """Print the meaning profile with one setting changed at a time."""
    plain_sum = {"weight": 1, "least": 0, "nearest": 1_000}
    profiles = {
        "`meaning`": _change_meaning(),
        "`subtract_least`, `weight` 0.8": _change_meaning(subtract_least=True, weight=0.8),
        "no `feedback`": _change_meaning(feedback=0),
        "no `neighbours`": _change_meaning(neighbours=0),
        "no `calibrate`": _change_meaning(calibrate=False),
        "`fusion` `rrf`": _change_meaning(fusion="rrf"),
        "BM25 + cosine, each over its best": _BASELINE.changed(meaning=plain_sum),
        "`topic`": find_profile("topic"),
    }
    _print_ablation(workload, profiles)


def measure_learning(workload: Workload) -> None:
    """Learn from each training split, and print the measures on its test split."""
    rows = []
    for path in workload.collections:
        if (path / "qrels" / "train.tsv").exists():
            collection = JudgedCollection.read(path)
            with pressmark.open(build_catalogue(collection, workload.work_directory)) as catalogue:
                training = pressmark.learn(catalogue, read_split(path, "train"), profile="topic")
                profiles: dict[str, Profile | str] = {"topic": "topic", "learned": training.profile}
                _, learned = pressmark.compare_profiles(catalogue, collection.judgments, profiles)
            for split, test in (("train, held out", training.held_out), ("test", learned.significance)):
                assert test
                figures = f"{test.baseline:.4f}", f"{test.mean:.4f}", test.wins, test.losses
                rows.append([f"{path.name} {split}", test.queries, *figures, f"{test.p_value:.2g}"])
    print_table(["nDCG@10", "queries", "topic", "learned", "wins", "losses", "p"], rows)


_TABLES = {
    "profiles": compare_profiles,
    "rankers": compare_rankers,
    "stages": ablate_topic,
    "learning": measure_learning,
    "meaning": ablate_meaning,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.judged", description=__doc__)
    parser.add_argument("directory", type=parse_existing_path)
    parser.add_argument("--table", choices=_TABLES, default="profiles")
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=["original"])
    parser.add_argument("--collections", nargs="+", metavar="NAME", help="default: all")
    parser.add_argument(
        "--queries", type=parse_positive_int, help="sample at most so many from each collection"
    )
    parser.add_argument("--work", type=Path, help="keep the catalogues and their vectors in this directory")
    arguments = parser.parse_args()
    available = {path.parent.name: path.parent for path in arguments.directory.glob("*/corpus.jsonl.gz")}
    names = arguments.collections or sorted(available)
    if not names or set(names) - available.keys():
        parser.error(
            f"the collections in {arguments.directory} are: {', '.join(sorted(available)) or 'none'}"
        )
    with tempfile.TemporaryDirectory() as temporary_directory:
        work_directory = arguments.work or Path(temporary_directory)
        collections = [available[name] for name in names]
        _TABLES[arguments.table](Workload(collections, arguments.variants, work_directory, arguments.queries))


if __name__ == "__main__":
    main()
