"""Measure `ask` on a file in SQuAD's layout, with half of its articles imported.

Articles alternate between imported and absent, and pairs of them between tuning and reporting. Each imported
article is a record whose paragraphs are the pages of its full text.
"""

import gzip
import json
import re
import statistics
import string
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

import pressmark
from benchmarks.arguments import create_parser, parse_existing_path, parse_positive_int
from benchmarks.tables import print_table
from pressmark.answering import pipeline

_MIN_TUNING_DECLINED = 0.95


class Trial(NamedTuple):
    question: str
    expected_answers: list[str]
    """Empty if the question's article is absent."""
    candidates: list[pipeline.Candidate]
    seconds: float


def normalize_answer(text: str) -> list[str]:
    """Return the tokens that SQuAD's evaluation compares."""
    return re.sub(
        r"\b(a|an|the)\b", " ", text.lower().translate(str.maketrans("", "", string.punctuation))
    ).split()


def compute_f1(answer: str, expected: str) -> float:
    tokens, expected_tokens = Counter(normalize_answer(answer)), Counter(normalize_answer(expected))
    return 2 * (tokens & expected_tokens).total() / max(tokens.total() + expected_tokens.total(), 1)


def measure_trials(trials: Sequence[Trial], *thresholds: float) -> dict[str, float]:
    """Return the fractions of answerable questions by outcome, and of the others that are declined."""
    answers = [
        (trial, pipeline.select_answer(trial.question, trial.candidates, *thresholds)) for trial in trials
    ]
    scores = [
        max(compute_f1(answer.answer, text) for text in trial.expected_answers) if answer.answer else None
        for trial, answer in answers
        if trial.expected_answers
    ]
    return {
        "right": statistics.mean(score is not None and score >= 0.5 for score in scores),
        "exact": statistics.mean(score == 1 for score in scores),
        "wrong": statistics.mean(score is not None and score < 0.5 for score in scores),
        "declined": statistics.mean(
            not answer.answer for trial, answer in answers if not trial.expected_answers
        ),
    }


def choose_thresholds(trials: Sequence[Trial]) -> tuple[float, float]:
    """Return the margin and confidence that give most right less wrong answers while declining enough."""

    def score(thresholds: tuple[float, float]) -> tuple[bool, float]:
        rates = measure_trials(trials, *thresholds)
        return rates["declined"] >= _MIN_TUNING_DECLINED, rates["right"] - rates["wrong"]

    return max(product(range(4, -9, -2), range(12, -7, -1)), key=score)


def count_false_quotations(catalogue: pressmark.Catalogue, trials: Sequence[Trial]) -> int:
    answers = (pipeline.select_answer(trial.question, trial.candidates) for trial in trials)
    return sum(
        citation.quote not in catalogue.record(citation.id).fulltext[(citation.page or 0) - 1]
        for answer in answers
        for citation in answer.citations
    )


def main() -> None:
    parser = create_parser("answers", __doc__)
    parser.add_argument("file", type=parse_existing_path, help="a gzipped JSON file")
    parser.add_argument(
        "--articles", type=parse_positive_int, help="ask only the questions of the first N articles"
    )
    options = parser.parse_args()
    articles = json.loads(gzip.decompress(options.file.read_bytes()))["data"]
    records = (
        {
            "id": article["title"],
            "title": article["title"].replace("_", " "),
            "fulltext": [paragraph["context"] for paragraph in article["paragraphs"]],
        }
        for article in articles[::2]
    )
    tuning, reported, models = list[Trial](), list[Trial](), pressmark.AnswerModels()
    pipeline.load_answer_models(download=True)
    with tempfile.TemporaryDirectory() as directory:
        (path := Path(directory, "articles.jsonl")).write_text("\n".join(map(json.dumps, records)), "utf-8")
        pressmark.import_files(Path(directory, "library"), [path])
        with pressmark.open(Path(directory, "library")) as catalogue:
            for index, article in enumerate(articles[: options.articles]):
                questions = [item for paragraph in article["paragraphs"] for item in paragraph["qas"]]
                for item in questions:
                    start_time = time.perf_counter()
                    candidates = pipeline.find_candidates(catalogue, item["question"], None, models)
                    expected = [] if index % 2 else [answer["text"] for answer in item["answers"]]
                    trial = Trial(item["question"], expected, candidates, time.perf_counter() - start_time)
                    (reported if index // 2 % 2 else tuning).append(trial)
            false_count = count_false_quotations(catalogue, tuning + reported)
    thresholds = choose_thresholds(tuning)
    rows = [
        (label, len(trials), *(f"{rate:.1%}" for rate in measure_trials(trials, *values).values()))
        for label, trials, values in (
            (f"tuning articles, at their best thresholds {thresholds}", tuning, thresholds),
            ("other articles, at those thresholds", reported, thresholds),
            ("other articles, at the built-in thresholds", reported, ()),
        )
    ]
    print_table(("", "questions", "right (F1 ≥ 0.5)", "exact", "wrong", "absent: declined"), rows)
    seconds = [trial.seconds for trial in (tuning + reported)[1:]]
    print(
        f"\nFalse quotations: {false_count}.",
        f"Seconds: mean {statistics.mean(seconds):.2f}, max {max(seconds):.2f}",
    )


if __name__ == "__main__":
    main()
