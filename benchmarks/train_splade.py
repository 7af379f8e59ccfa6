"""Fine-tune a masked language model as SPLADE, on the training splits of judged collections.

It stands in for the default sparse model where that cannot be downloaded. It needs a GPU for a minute or two.
"""

import argparse
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import torch
from sentence_transformers import SparseEncoder
from sentence_transformers.sparse_encoder.losses import SparseMultipleNegativesRankingLoss, SpladeLoss
from sentence_transformers.util import batch_to_device
from transformers import get_linear_schedule_with_warmup

import pressmark
from benchmarks.arguments import parse_existing_path, parse_positive_int
from benchmarks.judged import build_catalogue
from benchmarks.judged_variants import JudgedCollection, read_split
from pressmark.evaluation.runner import generate_run
from pressmark.retrieval.request import SearchOptions

_NEGATIVE_DEPTH, _MAX_TOKENS = 30, 256
_LEARNING_RATE, _FLOPS_WEIGHT = 3e-5, 1e-3


class TrainingQuery(NamedTuple):
    """A query, the texts of its relevant documents, and those of the others that BM25 ranks first."""

    text: str
    positives: list[str]
    negatives: list[str]


def iter_training_queries(directory: Path, work_directory: Path) -> Iterator[TrainingQuery]:
    """Yield the queries of the training split of the collection in `directory`."""
    collection, judgments = JudgedCollection.read(directory), read_split(directory, "train")
    texts = {document["_id"]: f"{document['title']} {document['text']}" for document in collection.documents}
    with pressmark.open(build_catalogue(collection, work_directory)) as catalogue:
        options: SearchOptions = {"profile": "textbook", "match": "any"}
        run, _ = generate_run(catalogue, judgments, options, _NEGATIVE_DEPTH, lambda _: None)
    for query_id, query in judgments.get_answerable_queries().items():
        relevant = [key for key, grade in judgments.grades[query_id].items() if grade > 0]
        negatives = [texts[key] for key in run[query_id] if key not in relevant]
        yield TrainingQuery(query.text, [texts[key] for key in relevant], negatives or list(texts.values()))


def train_model(model: SparseEncoder, queries: list[TrainingQuery], step_count: int, batch_size: int) -> None:
    """Minimize the in-batch contrastive loss and the FLOPS regularizer (Formal et al., 2021)."""
    loss = SpladeLoss(model, SparseMultipleNegativesRankingLoss(model), _FLOPS_WEIGHT, _FLOPS_WEIGHT)
    optimizer = torch.optim.AdamW(model.parameters(), _LEARNING_RATE)
    schedule, rng = get_linear_schedule_with_warmup(optimizer, step_count // 10, step_count), random.Random(0)
    model.train()
    for step in range(step_count):
        triples = [
            (query.text, rng.choice(query.positives), rng.choice(query.negatives))
            for query in rng.sample(queries, batch_size)
        ]
        columns = [
            batch_to_device(model.preprocess(list(column)), model.device)
            for column in zip(*triples, strict=True)
        ]
        # Full regularization from the start would silence every term.
        loss.document_regularizer_weight = _FLOPS_WEIGHT * min(3 * step / step_count, 1) ** 2
        loss.query_regularizer_weight = loss.document_regularizer_weight
        with torch.autocast(model.device.type, torch.bfloat16, enabled=model.device.type == "cuda"):
            total = sum(loss(columns).values())
        total.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        if step % 50 == 0:
            print(f"step {step}: loss {total.item():.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.train_splade", description=__doc__)
    parser.add_argument(
        "directory", type=parse_existing_path, help="the judged collections, in BEIR's layout"
    )
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("--base-model", default="distilbert/distilbert-base-uncased")
    parser.add_argument("--steps", type=parse_positive_int, default=600)
    parser.add_argument("--batch-size", type=parse_positive_int, default=64)
    parser.add_argument(
        "--training-tokens", type=parse_positive_int, default=_MAX_TOKENS, help="truncate texts to this"
    )
    parser.add_argument("--work", type=Path, help="keep the catalogues in this directory")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        queries = [
            query
            for path in sorted(arguments.directory.glob("*/qrels/train.tsv"))
            for query in iter_training_queries(path.parents[1], arguments.work or Path(temporary_directory))
        ]
    torch.manual_seed(0)
    model = SparseEncoder(arguments.base_model)
    model.max_seq_length = arguments.training_tokens
    train_model(model, queries, arguments.steps, arguments.batch_size)
    model.max_seq_length = _MAX_TOKENS
    model.save(str(arguments.output_directory), create_model_card=False)


if __name__ == "__main__":
    main()
