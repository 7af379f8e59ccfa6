"""Reading and writing queries, judgments and runs as TREC and BEIR files."""

import csv
import gzip
import html
import io
import json
import math
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from pressmark.errors import InputError
from pressmark.evaluation.qrels import MAX_GRADE, JudgedQuery, Judgments, Qrels, Run
from pressmark.formats.io.encoding import decode_text
from pressmark.formats.io.options import PathLike
from pressmark.ranking.tree_ensemble import make_qrels_key
from pressmark.util.files import open_output_file

_MAX_FILE_BYTES = 1 << 30
_ID_HEADINGS = {"_id", "id", "qid", "query-id", "query_id", "query id"}
_QRELS_HEADINGS = (
    re.compile(r"(?:q|query|topic)(?:id|no|number)?"),
    re.compile(r"(?:corpus|doc|document|record)(?:id|no|number)?"),
    re.compile(r"score|grade|rel|relevance|label|judge?ment"),
)
_SEPARATED_ID = re.compile(r'"?(?:[\w.-]*\d[\w.-]*|_?q?id|query[-_ ]?id)"?[,;]\S', re.IGNORECASE)
_NUMBERED_QUERY = re.compile(r"(\d+)[.:]?\s+(\S.*)")


def _read_text(path: PathLike) -> str:
    """Return the decoded content of `path`, which may be gzipped, with line feeds as line ends."""
    try:
        with (gzip.open if Path(path).suffix.lower() == ".gz" else open)(path, "rb") as file:
            content = file.read(_MAX_FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(t"{path} cannot be read: {getattr(error, 'strerror', None) or error}.") from error
    if len(content) > _MAX_FILE_BYTES:
        raise InputError(t"{path} is larger than 1 GB, the most that is read.")
    try:
        text = decode_text(content).text
    except InputError as error:
        raise InputError(t"{path} is not text ({error}). Save it as tab-separated text or CSV.") from error
    if "\0" in text:
        raise InputError(t"{path} is not text. Save it as tab-separated text or CSV.")
    return re.sub(r"\r\n?", "\n", text)


def _iter_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield the non-blank lines of `text` with their line numbers."""
    return ((line_number, line) for line_number, line in enumerate(text.split("\n"), 1) if line.strip())


def _iter_rows(path: PathLike, text: str) -> Iterator[tuple[int, list[str]]]:
    """Yield numbered rows, split by commas or semicolons in a CSV file, and otherwise by tabs."""
    first_line = text.lstrip().partition("\n")[0]
    is_csv = ".csv" in map(str.lower, Path(path).suffixes) or (
        all(_SEPARATED_ID.match(line) for _, line in _iter_lines(text))
        and not re.match(r"\d+,\d{3} ", first_line)
    )
    if not is_csv or "\t" in first_line:
        for line_number, line in _iter_lines(text):
            yield line_number, [re.sub(r'^"([^"]*)"$', r"\1", cell) for cell in line.strip().split("\t")]
        return
    rows = csv.reader(io.StringIO(text), delimiter=";" if re.match("[^,]*;", first_line) else ",")
    try:
        yield from ((rows.line_num, row) for row in rows if any(map(str.strip, row)))
    except csv.Error as error:
        raise InputError(t"{path}, line {rows.line_num}: {error}.") from error


def _parse_beir_queries(path: PathLike, text: str) -> Iterator[tuple[str, JudgedQuery]]:
    for line_number, line in _iter_lines(text):
        try:
            row = json.loads(line)
            query_id, query_text = row["_id"] if "_id" in row else row["id"], row["text"].strip()
        except ValueError, LookupError, TypeError, AttributeError, RecursionError:
            raise InputError(t'{path}, line {line_number}: a query is JSON with "_id" and "text".') from None
        yield str(query_id), JudgedQuery(query_text, row.get("syntax") is not True)


def _parse_trec_topics(path: PathLike, text: str) -> Iterator[tuple[str, JudgedQuery]]:
    for topic_number, topic in enumerate(re.split("(?i)<top>", text)[1:], 1):
        id_match = re.search(r"(?i)<num>\s*(?:Number:)?\s*([^<\s]+)", topic)
        title = re.search(r"(?i)<title>\s*(?:Topic:)?([^<]*)", topic)
        if not (id_match and title):
            raise InputError(t"{path}, topic {topic_number}: a topic needs <num> and <title>.")
        # Early topics are numbered 051, and their judgments 51.
        unpadded = re.sub(r"^0+(?=\d+$)", "", id_match[1])
        yield unpadded, JudgedQuery(" ".join(html.unescape(title[1]).split()))


def _parse_query_list(path: PathLike, text: str) -> Iterator[tuple[str, JudgedQuery]]:
    """Yield (ID, query) from rows with an ID column, from numbered lines, or from bare lines."""
    rows = list(_iter_rows(path, text))
    if any(len(row) > 1 for _, row in rows):
        for line_number, (query_id, *cells) in rows[rows[0][1][0].strip().lower() in _ID_HEADINGS :]:
            if not cells:
                raise InputError(t"{path}, line {line_number}: a query needs an id and then its text.")
            yield query_id, JudgedQuery(cells[0].strip())
    elif len(numbered := [match for _, row in rows if (match := _NUMBERED_QUERY.fullmatch(row[0]))]) == len(
        rows
    ):
        yield from ((match[1], JudgedQuery(match[2])) for match in numbered)
    else:
        yield from ((str(query_number), JudgedQuery(row[0])) for query_number, (_, row) in enumerate(rows, 1))


def read_queries(path: PathLike) -> dict[str, JudgedQuery]:
    """Return queries by ID, from BEIR JSON Lines, TREC topics, or lines with or without a leading ID."""
    text = _read_text(path)
    is_json, is_trec = text.lstrip().startswith("{"), re.search("(?i)<top>", text)
    queries: dict[str, JudgedQuery] = {}
    for query_id, query in (
        _parse_beir_queries if is_json else _parse_trec_topics if is_trec else _parse_query_list
    )(path, text):
        if queries.setdefault(make_qrels_key(query_id), query) != query:
            raise InputError(t"{path} has two different queries with the id {query_id}.")
    if not queries:
        raise InputError(t"{path} has no queries.")
    return queries


def _find_qrels_columns(row: list[str]) -> list[int]:
    """Return the indexes of the query, record and grade columns in the header `row`, or an empty list."""
    names = [re.sub(r"[\W_]", "", cell).lower() for cell in row]
    candidates = [
        [index for index, name in enumerate(names) if heading.fullmatch(name)] for heading in _QRELS_HEADINGS
    ]
    return [indexes[0] for indexes in candidates] if all(len(indexes) == 1 for indexes in candidates) else []


def read_qrels(path: PathLike) -> Qrels:
    """Return the grades in TREC's four columns or BEIR's three. A negative grade is read as 0."""
    grades: Qrels = {}
    columns: list[int] = []
    for row_index, (line_number, row) in enumerate(_iter_rows(path, _read_text(path))):
        cells = row if len(row) > 2 and (columns or all(row)) else " ".join(row).split()
        if not row_index and (columns := _find_qrels_columns(cells)):
            continue
        if columns:
            cells = [cells[index] for index in columns if index < len(cells)]
        if len(cells) in (3, 4) and (grade := re.fullmatch(r"\s*(-?\d{1,9})(\.0*)?\s*", cells[-1])):
            if int(grade[1]) > MAX_GRADE:
                raise InputError(t"{path}, line {line_number}: the highest grade allowed is {MAX_GRADE}.")
            grades.setdefault(make_qrels_key(cells[0]), {})[make_qrels_key(cells[-2])] = max(int(grade[1]), 0)
        elif row_index or len(cells) not in (3, 4) or re.search(r"\d", cells[-1]):
            raise InputError(
                t"{path}, line {line_number}: a judgment is a query's id, a record's id"
                t" and a whole-number grade."
            )
    if not grades:
        raise InputError(t"{path} has no judgments.")
    return grades


def read_judgments(queries: PathLike, qrels: PathLike) -> Judgments:
    """Return the judgments in the files `queries` and `qrels`, which must share a query ID."""
    judgments = Judgments(read_queries(queries), read_qrels(qrels))
    if judgments.queries.keys().isdisjoint(judgments.grades):
        raise InputError(
            t"No query is judged: {queries} has ids such as {next(iter(judgments.queries))},"
            t" and {qrels} has ids such as {next(iter(judgments.grades))}."
        )
    return judgments


def read_run(path: PathLike) -> Run:
    """Return the TREC run in `path`, with each query's results in trec_eval's order."""
    run: Run = {}
    for line_number, line in _iter_lines(_read_text(path)):
        try:
            query_id, _, key, _, score, _ = line.split()
            run.setdefault(query_id, {})[key] = value = float(score)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise InputError(t"{path}, line {line_number}: a run's line is QUERY Q0 RECORD RANK SCORE NAME.")
    # This is trec_eval's order.
    return {
        query_id: dict(sorted(scores.items(), key=lambda item: item[::-1], reverse=True))
        for query_id, scores in run.items()
    }


def _write_lines(path: PathLike, lines: Iterable[str]) -> None:
    """Write `lines` to `path` atomically, gzipped if its name ends in .gz."""
    content = "".join(f"{line}\n" for line in lines).encode(errors="replace")
    with open_output_file(path) as file:
        file.write(gzip.compress(content) if Path(path).suffix.lower() == ".gz" else content)


def write_run(run: Run, path: PathLike, name: str = "pressmark") -> None:
    """Write `run` to `path` in TREC format, tagged with `name`."""
    tag = make_qrels_key(name)
    _write_lines(
        path,
        (
            f"{query} Q0 {key} {rank} {score!r} {tag}"
            for query, scores in run.items()
            for rank, (key, score) in enumerate(scores.items(), 1)
        ),
    )


def write_judgments(judgments: Judgments, queries: PathLike, qrels: PathLike) -> None:
    """Write `judgments` to two files: BEIR for .jsonl `queries` and .tsv `qrels`, otherwise TREC."""
    if Path(queries).resolve() == Path(qrels).resolve():
        raise InputError(t"The queries and the judgments need a file each.")
    judged_queries = judgments.get_judged_queries()
    grade_rows = [
        (query_id, key, grade)
        for query_id in judged_queries
        for key, grade in judgments.grades[query_id].items()
    ]
    if ".jsonl" in map(str.lower, Path(queries).suffixes):
        rows = (
            {"_id": query_id, "text": query.text} | ({} if query.plain else {"syntax": True})
            for query_id, query in judged_queries.items()
        )
        _write_lines(queries, map(json.dumps, rows))
    else:
        topic = "<top>\n<num> Number: {}\n<title> {}\n</top>\n"
        _write_lines(
            queries,
            (
                topic.format(query_id, html.escape(query.text, False))
                for query_id, query in judged_queries.items()
            ),
        )
    if ".tsv" in map(str.lower, Path(qrels).suffixes):
        _write_lines(
            qrels, ["query-id\tcorpus-id\tscore", *("{}\t{}\t{}".format(*row) for row in grade_rows)]
        )
    else:
        _write_lines(qrels, ("{} 0 {} {}".format(*row) for row in grade_rows))
