"""Kill a writer at random moments, and read from other processes while it writes.

The updates follow from a seed, so every process can work out what any generation has to hold.
"""

import multiprocessing
import random
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import count
from multiprocessing.connection import Connection
from pathlib import Path

import msgspec

import pressmark
from benchmarks.arguments import create_parser, parse_positive_int
from benchmarks.tables import print_table

Rows = dict[str, dict[str, str]]

_PROCESSES = multiprocessing.get_context("spawn")
_WORDS = ("soil", "river", "survey", "atlas", "harbour", "census", "orchard", "railway")
_ID_COUNT, _CHANGED_COUNT = 1_500, 60
_STEP_RECORD_ID = "clock"
_MAX_KILL_DELAY_SECONDS = 0.5


def generate_update(step: int, seed: int) -> Rows:
    """Additions, corrections, deletions and changes of access. One record says which step it is."""
    rng, rows = random.Random(f"{seed} {step}"), {}
    for number in rng.sample(range(_ID_COUNT), _CHANGED_COUNT if step else _ID_COUNT * 2 // 3):
        row = {"id": f"r{number}", "title": " ".join(rng.sample(_WORDS, 3)), "author": f"Writer {number}"}
        rows[row["id"]] = row | rng.choice(
            [{}, {}, {}, {"access": "staff"}, {"donor": "x"}, {"deleted": "yes"}]
        )
    return rows | {_STEP_RECORD_ID: {"id": _STEP_RECORD_ID, "title": str(step), "author": "Clock"}}


@cache
def compute_expected_rows(step: int, seed: int) -> Rows:
    rows: Rows = {}
    for item in range(step + 1):
        rows |= generate_update(item, seed)
    return {key: row for key, row in rows.items() if "deleted" not in row}


def apply_update(directory: Path, step: int, seed: int) -> None:
    file = directory.with_name("update.jsonl")
    file.write_bytes(msgspec.json.Encoder().encode_lines(generate_update(step, seed).values()))
    pressmark.import_files(directory, [file])


def verify_catalogue(catalogue: pressmark.Catalogue, seed: int) -> int:
    step = int(catalogue.record(_STEP_RECORD_ID).title)
    rows = compute_expected_rows(step, seed).values()
    titles = {row["id"]: row["title"] for row in rows if catalogue.view == "staff" or "access" not in row}
    if {item.record.id: item.record.title for item in catalogue.records()} != titles:
        raise SystemExit(f"The {catalogue.view} view after update {step} has the wrong records.")
    for word in _WORDS:
        if catalogue.search(word, profile="textbook").total != sum(word in item for item in titles.values()):
            raise SystemExit(f"A search for {word} after update {step} has the wrong total.")
    return step


def _write_until_killed(directory: Path, first: int, seed: int, parent: Connection) -> None:
    parent.send(first - 1)
    for step in count(first):
        apply_update(directory, step, seed)
        parent.send(step)


def _receive_all(pipe: Connection) -> Iterator[int]:
    try:
        while True:
            yield pipe.recv()
    except EOFError, ConnectionError:
        return


def kill_writers(directory: Path, kill_count: int, seed: int) -> Counter[str]:
    rng, step, counts = random.Random(seed), 0, Counter[str]()
    apply_update(directory, step, seed)
    for _ in range(kill_count):
        receiver, sender = _PROCESSES.Pipe(duplex=False)
        writer = _PROCESSES.Process(target=_write_until_killed, args=(directory, step + 1, seed, sender))
        writer.start()
        sender.close()
        receiver.recv()
        # After one whole update the writer has loaded its libraries, and is always inside another.
        confirmed = receiver.recv()
        time.sleep(rng.uniform(0, _MAX_KILL_DELAY_SECONDS))
        writer.kill()
        writer.join()
        confirmed = max([confirmed, *_receive_all(receiver)])
        counts["kills inside a transaction"] += (directory / "writer.txt").exists()
        step, public = (
            verify_catalogue(pressmark.open(directory, view), seed) for view in ("staff", "public")
        )
        if step != public or step - confirmed not in (0, 1):
            raise SystemExit(f"Update {confirmed} was confirmed, but the catalogue is at {step}.")
        if problems := pressmark.check(directory):
            raise SystemExit("\n".join(problems))
        if [entry.generation for entry in pressmark.audit_log(directory)] != list(range(1, step + 2)):
            raise SystemExit("The audit log has lost or gained an entry.")
        counts["kills just after a commit"] += step - confirmed
        counts["kills with nothing lost"] += 1
    counts["updates between the kills"] = step
    return counts


def _read_until(directory: Path, view: str, last: int, seed: int, parent: Connection) -> None:
    first, step = pressmark.open(directory, view), 0
    parent.send(step)
    while step < last:
        current_step = verify_catalogue(pressmark.open(directory, view), seed)
        if current_step < step:
            raise SystemExit(f"A reader saw update {current_step} after {step}.")
        parent.send(step := current_step)
    # Its files have long been removed, and it has not read from them before.
    if verify_catalogue(first, seed) != 0:
        raise SystemExit("An open catalogue changed.")


def read_during_updates(directory: Path, update_count: int, seed: int) -> Counter[str]:
    apply_update(directory, 0, seed)
    readers = []
    for view in ("public", "staff"):
        receiver, sender = _PROCESSES.Pipe(duplex=False)
        reader = _PROCESSES.Process(
            target=_read_until, args=(directory, view, update_count, seed, sender), daemon=True
        )
        reader.start()
        sender.close()
        receiver.recv()
        readers.append((reader, receiver))
    for _, pipe in readers:
        pipe.recv()
    for step in range(1, update_count + 1):
        apply_update(directory, step, seed)
    steps = [step for _, pipe in readers for step in _receive_all(pipe)]
    for reader, _ in readers:
        reader.join()
        if reader.exitcode:
            raise SystemExit("A reader failed.")
    counts = {"updates under readers": update_count, "whole readings, all right": len(steps)}
    return Counter(counts | {"different generations read": len(set(steps))})


def main() -> None:
    parser = create_parser("kills", __doc__)
    parser.add_argument("--kills", type=parse_positive_int, default=200, help="default: 200")
    parser.add_argument(
        "--updates", type=parse_positive_int, default=100, help="under readers (default: 100)"
    )
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as work:
        counts = kill_writers(Path(work, "killed"), options.kills, options.seed)
        counts.update(read_during_updates(Path(work, "read"), options.updates, options.seed))
    print_table(["", "count"], ([name, f"{number:,}"] for name, number in counts.items()))


if __name__ == "__main__":
    main()
