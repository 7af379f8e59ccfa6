import inspect
import os
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import pytest

from pressmark import CatalogueError
from pressmark.util.process_pool import (
    batch_records,
    map_ahead,
    open_process_pool,
    open_task_runner,
    run_in_background,
)


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)


@pytest.mark.parametrize("parallel", [False, True])
def test_results_keep_the_order_of_the_tasks(parallel):
    with open_task_runner(parallel, "math") as run_tasks:
        assert list(run_tasks(partial(pow, base, 2) for base in range(20))) == [n * n for n in range(20)]


def test_worker_runs_without_standard_streams(tmp_path, monkeypatch):
    """As under pythonw.exe. The site module imports `sitecustomize` in each worker."""
    shadowed = inspect.getsource(module) if (module := sys.modules.get("sitecustomize")) else ""
    (tmp_path / "sitecustomize.py").write_text(f"{shadowed}\nimport sys\nsys.stderr = None\n")
    script = (
        "import os, sys; sys.stderr = sys.__stderr__; os.cpu_count = lambda: 2\n"
        "from pressmark.util.process_pool import open_process_pool\n"
        "with open_process_pool(1, 'math') as submit: print(submit(os.getpid)() != os.getpid())"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.delenv("PYTHONFAULTHANDLER", raising=False)
    assert subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120) == "True\n"


def test_dead_worker_raises_catalogue_error():
    with pytest.raises(CatalogueError, match="worker process"), open_process_pool(1, "math") as submit_task:
        submit_task(partial(os._exit, 1))()


def test_fulltext_pages_count_towards_the_batch_size():
    page_counts = [0, 0, 0, 5, 1, 0, 0]
    batches = batch_records(page_counts, 3, lambda count: SimpleNamespace(fulltext=["page"] * count))
    assert list(batches) == [[0, 0, 0], [5], [1, 0], [0]]


def test_background_tasks_run_in_order_and_raise_after_the_block():
    results = []
    with run_in_background(partial(results.append, number) for number in range(5)):
        pass
    assert results == list(range(5))
    with pytest.raises(ZeroDivisionError), run_in_background([partial(divmod, 1, 0)]):
        results.clear()
    assert not results


@pytest.mark.parametrize("item_count", [0, 1, 10])
def test_map_ahead_keeps_the_order_and_a_bounded_lead(item_count):
    started = []
    with map_ahead(lambda number: started.append(number) or -number, range(item_count)) as results:
        for index, result in enumerate(results):
            assert result == -index
            assert len(started) <= index + 2
    assert started == list(range(item_count))
