"""Commands that judge, measure, tune and learn a ranking."""

from dataclasses import asdict
from functools import wraps
from pathlib import Path
from typing import Any, Literal

import click

import pressmark
from pressmark.cli.commands.dense import warn_of_unencoded
from pressmark.cli.options import (
    ALLOW_LEADING_MINUS,
    PATH_TYPE,
    CommandFunction,
    catalogue_argument,
    count_option,
    json_option,
    pass_catalogue,
    record_id_argument,
    source_option,
    text_argument,
)
from pressmark.cli.output import (
    format_byline,
    format_count,
    print_json,
    print_line,
    print_warning,
    show_progress_bar,
    summarize_record,
)
from pressmark.cli.search_options import SearchOptions, ranking_options
from pressmark.util import Location
lazy from pressmark.evaluation import GRADES, usable_profiles

_QUERIES_HELP = 'BEIR JSON Lines, TREC topics or "id, tab, text" lines.'
_INPUT_FILE_OPTIONS = ("queries", "qrels")
_QRELS_HELP = "Judgments in TREC or BEIR form."
_save_option = click.option("--save", metavar="NAME", help="Keep the result as a profile with this name.")


def _pass_judgments(command: CommandFunction) -> CommandFunction:
    """Pass `command` the judgments of --queries and --qrels, or else those that the view may see.

    Apply it below the decorator that opens the catalogue.
    """

    @click.option("--queries", type=PATH_TYPE, help=f"{_QUERIES_HELP} They are searched as plain words.")
    @click.option(
        "--qrels", type=PATH_TYPE, help=f"{_QRELS_HELP} Without these two, the library's own are used."
    )
    @wraps(command)
    def wrapper(
        catalogue: pressmark.Catalogue, queries: Path | None, qrels: Path | None, **arguments: Any
    ) -> None:
        if queries and qrels:
            judgments = pressmark.read_judgments(queries, qrels)
        elif queries or qrels:
            raise click.UsageError("--queries and --qrels go together")
        else:
            judgments = pressmark.judgments(catalogue)
        if orphan_ids := [
            query_id
            for query_id, grades in judgments.grades.items()
            if grades and query_id not in judgments.queries
        ]:
            print_warning(
                f"Left out: {len(orphan_ids):,} judged queries that {queries} lacks, such as {orphan_ids[0]}."
            )
        command(catalogue, judgments, **arguments)

    return wrapper


def _print_table(rows: list[list[str]]) -> None:
    """Print `rows` in aligned columns, the first to the left and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for first, *rest in rows:
        print_line("  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:], strict=False)]))


def _format_evaluation_json(evaluation: pressmark.Evaluation, per_query: bool) -> dict[str, Any]:
    summary = {
        "queries": len(evaluation.ndcg),
        "measures": evaluation.means,
        "precision_by_recall": evaluation.curve,
        "milliseconds": evaluation.milliseconds,
    }
    return summary | ({"per_query": evaluation.by_query} if per_query else {})


def _print_evaluation(evaluation: pressmark.Evaluation, as_json: bool, per_query: bool) -> None:
    if not any(list(evaluation.by_query.values())[-1].values()):
        print_warning("None of the first results is judged. Do the judgments use the same record ids?")
    if as_json:
        print_json(_format_evaluation_json(evaluation, per_query))
        return
    rows = [
        [name, *(f"{values[name]:.4f}" for values in evaluation.by_query.values())]
        for name in (evaluation.ndcg if per_query else ())
    ]
    means = [f"mean of {len(evaluation.ndcg):,}", *(f"{mean:.4f}" for mean in evaluation.means.values())]
    _print_table([["query", *evaluation.by_query], *rows, means])


def _report_options(command: CommandFunction) -> CommandFunction:
    cutoff = click.option(
        "--cutoff", type=click.IntRange(1, 1000), default=10, metavar="K", help="The k of P@k."
    )
    return cutoff(click.option("--per-query", is_flag=True, help="Give each query's figures too.")(command))


@click.command()
@pass_catalogue
@_pass_judgments
@click.option("--run", "run_file", type=PATH_TYPE, metavar="OUT", help="Write the results as a TREC run.")
@_report_options
@ranking_options
def evaluate(
    catalogue: pressmark.Catalogue,
    judgments: pressmark.Judgments,
    run_file: Path | None,
    cutoff: int,
    per_query: bool,
    options: SearchOptions,
    as_json: bool,
) -> None:
    """Measure a ranking against judged queries."""
    arguments = click.get_current_context().params
    if (
        run_file
        and run_file.exists()
        and any(arguments[name] and run_file.samefile(arguments[name]) for name in _INPUT_FILE_OPTIONS)
    ):
        raise pressmark.InputError(f"The run would overwrite {run_file}. Choose another name.")
    with show_progress_bar() as progress:
        evaluation = pressmark.evaluate(catalogue, judgments, cutoff=cutoff, progress=progress, **options)
    warn_of_unencoded(catalogue.search(**options, facets=(), limit=0))
    if run_file:
        pressmark.write_run(evaluation.run, run_file)
    _print_evaluation(evaluation, as_json, per_query)


@click.command("evaluate-run")
@click.argument("run_file", metavar="RUN", type=PATH_TYPE)
@click.option("--qrels", type=PATH_TYPE, required=True, help=_QRELS_HELP)
@_report_options
@json_option
def evaluate_run(run_file: Path, qrels: Path, cutoff: int, per_query: bool, as_json: bool) -> None:
    """Measure a TREC run, such as another system's."""
    grades, run = pressmark.read_qrels(qrels), pressmark.read_run(run_file)
    _print_evaluation(pressmark.evaluate_run(grades, run, cutoff), as_json, per_query)


def _format_test_json(test: pressmark.SignificanceTest) -> dict[str, Any]:
    return {**asdict(test), "verdict": test.verdict}


def _describe_test(test: pressmark.SignificanceTest) -> str:
    counts = f"wins {test.wins:,}, loses {test.losses:,}, ties {test.ties:,}"
    return f"{counts}; p = {test.p_value:.2g}. {test.verdict}"


@click.command("compare-profiles")
@pass_catalogue
@click.argument("names", metavar="[PROFILE]...", nargs=-1)
@_pass_judgments
def compare_profiles(
    catalogue: pressmark.Catalogue, judgments: pressmark.Judgments, names: tuple[str, ...], as_json: bool
) -> None:
    """Test profiles against the first one named, on judged queries."""
    with show_progress_bar() as progress:
        profiles = {name: name for name in names or usable_profiles(catalogue)}
        first, *others = results = pressmark.compare_profiles(
            catalogue, judgments, profiles, progress=progress
        )
    if as_json:
        print_json(
            {
                result.name: _format_evaluation_json(result.evaluation, per_query=True)
                | {
                    "splits": result.splits,
                    "against_first": result.significance and _format_test_json(result.significance),
                }
                for result in results
            }
        )
        return
    rows = [["", *(result.name for result in results)]]
    rows += [
        [name, *(f"{result.evaluation.means[name]:.4f}" for result in results)]
        for name in first.evaluation.means
    ]
    rows += [
        [
            f"nDCG@10, {facet} {value} ({queries:,})",
            *(f"{result.splits[facet][value][1]:.4f}" for result in results),
        ]
        for facet, values in first.splits.items()
        for value, (queries, _) in values.items()
    ]
    _print_table([*rows, ["ms a query", *(f"{result.evaluation.milliseconds:.1f}" for result in results)]])
    for result in others:
        if result.significance:
            print_line(f"{result.name} against {first.name}: {_describe_test(result.significance)}")


def _print_training(training: pressmark.TrainingResult, save: str | None, as_json: bool) -> None:
    profile, test = training.profile, training.held_out
    path = None if save is None else str(pressmark.save_profile(profile, save))
    if as_json:
        settings = {"weights": profile.weights, "params": profile.params}
        print_json({"held_out": _format_test_json(test), **settings, "saved": path})
        return
    print_line(f"nDCG@10 on held-out queries: {test.baseline:.4f} before, {test.mean:.4f} after.")
    print_line(f"It {_describe_test(test)}")
    if not profile.model:
        print_line(
            ", ".join(f"{name}={value:g}" for name, value in {**profile.weights, **profile.params}.items())
        )
    print_line(f"Saved as {path}." if path else "Add --save NAME to keep it as a profile.")


@click.command()
@pass_catalogue
@_pass_judgments
@count_option("--trials", 40, "How many settings to try.")
@_save_option
@ranking_options
def tune(
    catalogue: pressmark.Catalogue,
    judgments: pressmark.Judgments,
    trials: int,
    save: str | None,
    options: SearchOptions,
    as_json: bool,
) -> None:
    """Find better weights and parameters for a profile."""
    with show_progress_bar() as progress:
        training = pressmark.tune(catalogue, judgments, trials=trials, progress=progress, **options)
    _print_training(training, save, as_json)


@click.command()
@pass_catalogue
@_pass_judgments
@_save_option
@ranking_options
def learn(
    catalogue: pressmark.Catalogue,
    judgments: pressmark.Judgments,
    save: str | None,
    options: SearchOptions,
    as_json: bool,
) -> None:
    """Learn to re-rank a profile's best matches."""
    with show_progress_bar() as progress:
        training = pressmark.learn(catalogue, judgments, progress=progress, **options)
    _print_training(training, save, as_json)


@click.command(context_settings=ALLOW_LEADING_MINUS)
@pass_catalogue
@text_argument("query")
@count_option("--depth", 10, "How many results to take from each profile and ranker.")
def pool(catalogue: pressmark.Catalogue, query: str, depth: int, as_json: bool) -> None:
    """List the records most worth judging for a query."""
    pooled = pressmark.pool(catalogue, query, depth)
    if as_json:
        print_json([summarize_record(item.record) | {"grade": item.grade} for item in pooled])
    for item in () if as_json else pooled:
        print_line(
            f"{'-' if item.grade is None else item.grade}  {item.record.title} | {format_byline(item.record)}"
        )


@click.command(context_settings=ALLOW_LEADING_MINUS)
@pass_catalogue
@text_argument("query")
@record_id_argument
@click.argument("grade", type=click.Choice(["0", "1", "2", "3", "none"]))
@source_option
def judge(
    catalogue: pressmark.Catalogue,
    query: str,
    record_id: str,
    grade: str,
    source: str | None,
    as_json: bool,
) -> None:
    """Grade a record for a query, from 0 (not relevant) to 3."""
    record, grade_value = (
        catalogue.record(record_id, source),
        None if grade == "none" else int(grade),
    )
    pressmark.judge(catalogue, query, record, grade_value)
    if as_json:
        print_json({"query": query, "id": record.id, "grade": grade_value})
    else:
        print_line(f"{'Not judged' if grade_value is None else GRADES[grade_value]}: {record.title}")


@click.command()
@click.argument("direction", type=click.Choice(["import", "export"]))
@catalogue_argument
@click.option(
    "--queries", type=PATH_TYPE, required=True, help=f"{_QUERIES_HELP} Export: BEIR if .jsonl, or else TREC."
)
@click.option(
    "--qrels", type=PATH_TYPE, required=True, help=f"{_QRELS_HELP} Export: BEIR if .tsv, or else TREC."
)
@click.option(
    "--view",
    type=click.Choice(["public", "staff"]),
    default="public",
    help="Export: the staff view adds the judgments that the public may not see.",
)
@json_option
def judgments(
    direction: str,
    location: Location,
    queries: Path,
    qrels: Path,
    view: Literal["public", "staff"],
    as_json: bool,
) -> None:
    """Add to the library's own judgments from files, or write them out."""
    if direction == "import":
        judgment_count = pressmark.add_judgments(location, pressmark.read_judgments(queries, qrels))
    else:
        pressmark.write_judgments(visible := pressmark.judgments(location, view), queries, qrels)
        judgment_count = sum(map(len, visible.grades.values()))
    if as_json:
        print_json({"judgments": judgment_count})
    elif direction == "import":
        print_line(f"Added {format_count(judgment_count, 'judgment')}.")
    else:
        print_line(f"Wrote {format_count(judgment_count, 'judgment')} of the {view} view.")


@click.command(context_settings=ALLOW_LEADING_MINUS)
@pass_catalogue
@text_argument("query")
@record_id_argument
@source_option
@count_option("--within", 1, "How far down the results it may be.")
@click.option("--remove", is_flag=True, help="Remove the check instead.")
def expect(
    catalogue: pressmark.Catalogue,
    query: str,
    record_id: str,
    source: str | None,
    within: int,
    remove: bool,
    as_json: bool,
) -> None:
    """Pin a check that a record comes first for a query."""
    if remove:
        pinned = (candidate.check for candidate in pressmark.run_checks(catalogue))
        matching = (
            candidate
            for candidate in pinned
            if candidate.id == record_id and source in (None, candidate.source)
        )
        if not (
            check := next(
                (candidate for candidate in matching if candidate.query.split() == query.split()), None
            )
        ):
            raise pressmark.InputError("There is no such check. `pressmark checks` lists them.")
        pressmark.remove_check(catalogue.path, check)
    else:
        check = pressmark.pin_check(catalogue, query, catalogue.record(record_id, source), within)
    if as_json:
        print_json(check)
    else:
        print_line("Removed." if remove else "Pinned. `pressmark checks` runs it.")


@click.command()
@pass_catalogue
@ranking_options
def checks(catalogue: pressmark.Catalogue, options: SearchOptions, as_json: bool) -> None:
    """Run the pinned checks, and explain each failure. The exit status is 1 if any fails."""
    results, rows = pressmark.run_checks(catalogue, **options), []
    for result in results:
        explanation = "" if result.record else "The record has been deleted."
        if result.record and not result.passed:
            explanation = catalogue.explain(result.check.query, result.record, **options).sentence
        rows.append({"check": result.check, "passed": result.passed, "rank": result.rank, "why": explanation})
        if not as_json:
            line = f"{result.check.query} -> {result.check.id}"
            print_line(f"ok      {line}" if result.passed else f"FAILED  {line}: {explanation}")
    failed = sum(not result.passed for result in results)
    if as_json:
        print_json({"failed": failed, "checks": rows})
    else:
        print_line(f"{failed:,} of {format_count(len(results), 'check')} failed.")
    click.get_current_context().exit(int(failed > 0))


COMMANDS = (evaluate, evaluate_run, compare_profiles, tune, learn, pool, judge, judgments, expect, checks)
