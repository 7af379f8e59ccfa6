"""Kill each of two OpenSearch nodes in turn while searches run, and compare every page with its earlier self.

It starts the nodes itself, from the `opensearch` on the PATH.
"""

import tempfile
import threading
import time
from itertools import islice
from pathlib import Path

import pressmark
from benchmarks.arguments import create_parser, parse_existing_path, parse_positive_int
from benchmarks.cluster import list_top_hits, sample_file_rows, search_page
from benchmarks.tables import print_table
from benchmarks.workload import Request, draw_requests
from pressmark.backends.opensearch.backend import open_commit_store


def _run_searches(
    url: str, requests: list[Request], kill_timer: threading.Timer | None = None
) -> tuple[list[object], float]:
    """Return each request's response or error, and the maximum latency in seconds."""
    responses: list[object] = []
    max_seconds = 0.0
    with pressmark.open(url) as catalogue:
        for number, request in enumerate(requests):
            if kill_timer and number == len(requests) // 2:
                kill_timer.start()
            start = time.perf_counter()
            try:
                page = search_page(catalogue, request, {})
                responses.append((page.total, page.facets, list_top_hits(page)))
            except pressmark.CatalogueError as error:
                responses.append(error)
                print(error)
            max_seconds = max(max_seconds, time.perf_counter() - start)
    return responses, max_seconds


def _run_trial(
    directory: Path, port: int, records: Path, requests: list[Request], is_manager: bool
) -> list[object]:
    with pressmark.local_cluster(directory, port=port, nodes=2) as cluster:
        url = f"{cluster.url}/union"
        if not pressmark.exists(url):
            pressmark.import_files(url, [records])
        with open_commit_store(pressmark.locate(url)) as commit_store:
            send_request = commit_store.connection.request
            send_request(
                "GET",
                "/_cluster/health",
                slow=True,
                wait_for_status="green",
                wait_for_no_initializing_shards="true",
            )
            state = send_request("GET", "/_cluster/state/cluster_manager_node,nodes")
        manager = int(state["nodes"][state["cluster_manager_node"]]["name"].removeprefix("node-"))
        expected, _ = _run_searches(url, requests)
        # The delay puts the kill in the middle of a search.
        kill = threading.Timer(0.02, cluster.nodes[manager if is_manager else 1 - manager].kill)
        actual, max_seconds = _run_searches(url, requests, kill)
        kill.join()
        with pressmark.open(url) as later:
            assert later.search("").total == len(later)
    equal_count = sum(one == other for one, other in zip(actual, expected, strict=True))
    errors = sum(isinstance(response, Exception) for response in actual)
    return [
        "the manager" if is_manager else "the other",
        len(actual),
        equal_count,
        errors,
        f"{1000 * max_seconds:.0f}",
    ]


def main() -> None:
    parser = create_parser("node_loss", __doc__)
    parser.add_argument("records", type=parse_existing_path, help="binary MARC (.mrc), or JSON Lines")
    parser.add_argument("--queries", type=parse_positive_int, default=200)
    parser.add_argument("--port", type=parse_positive_int, default=9210)
    options = parser.parse_args()

    rows = sample_file_rows(options.records, 4 * options.queries, options.seed)
    requests = list(islice(draw_requests(rows, "all", options.seed), options.queries))
    with tempfile.TemporaryDirectory() as work:
        # Under root, the nodes run as another user.
        Path(work).chmod(0o755)
        results = [
            _run_trial(Path(work), options.port, options.records, requests, response)
            for response in (False, True)
        ]
    print_table(["node killed", "searches", "same page", "errors", "longest ms"], results)


if __name__ == "__main__":
    main()
