import ast
import subprocess
import sys
from functools import partial

import pytest

from pressmark.util import error_log
from pressmark.util.process_pool import open_process_pool

PRIVATE_TEXT = "a private query"


@pytest.fixture(autouse=True)
def log_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("PRESSMARK_HOME", str(tmp_path))
    monkeypatch.setattr(error_log, "_log_paths", {})
    return tmp_path / "logs"


def read_only_log(log_directory, message):
    (path,) = log_directory.iterdir()
    assert str(path) in message
    return path.read_text(encoding="utf-8")


def run_script(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)


def test_a_log_has_the_types_and_frames_of_a_chain_but_no_messages(log_directory):
    with pytest.raises(ExceptionGroup) as raised:
        try:
            {}[PRIVATE_TEXT]
        except KeyError as error:
            error.add_note(PRIVATE_TEXT)
            raise ExceptionGroup(PRIVATE_TEXT, [ValueError(PRIVATE_TEXT)]) from error
    message = error_log.log_error(raised.value)
    assert error_log.log_error(raised.value) == message
    text = read_only_log(log_directory, message)
    assert all(name in text for name in ("ExceptionGroup", "ValueError", "KeyError", "in test_a_log_has"))
    assert PRIVATE_TEXT not in text + message


def test_a_log_has_the_frames_of_a_worker_process_but_not_its_message(log_directory):
    # A syntax error quotes its source, which here looks like a frame.
    task = partial(ast.literal_eval, f'File "{PRIVATE_TEXT}.py", line 1, in text')
    with pytest.raises(SyntaxError) as raised, open_process_pool(1, "pressmark.i18n") as submit_task:
        submit_task(task)()
    text = read_only_log(log_directory, error_log.log_error(raised.value))
    assert "in literal_eval" in text and PRIVATE_TEXT not in text


def test_only_the_newest_logs_are_kept(log_directory):
    log_directory.mkdir()
    for year in range(1900, 1930):
        (log_directory / f"error-{year}.log").touch()
    error_log.log_error(ValueError())
    names = sorted(path.name for path in log_directory.iterdir())
    assert (len(names), names[0]) == (20, "error-1911.log")


def test_an_unwritable_log_directory_still_gives_a_message(log_directory):
    log_directory.touch()
    with error_log.record_crashes():
        assert "No log could be written" in error_log.log_error(ValueError())


def test_a_crash_is_reported_once_and_a_normal_exit_never(log_directory):
    script = "import os\nfrom pressmark.util import record_crashes\nwith record_crashes(): "
    assert run_script(script + "pass").returncode == 0
    assert error_log.log_previous_crash() == ""
    assert run_script(script + "os.abort()").returncode != 0
    assert "Aborted" in read_only_log(log_directory, error_log.log_previous_crash())
    assert error_log.log_previous_crash() == ""


def test_a_command_gives_a_plain_message_in_place_of_a_traceback(log_directory):
    process = run_script(
        "import sys, pressmark.cli.options\n"
        "pressmark.cli.options.needs_upgrade = lambda *arguments, **options: {}[sys.argv[-1]]\n"
        f"sys.argv[1:] = ['search', 'library', {PRIVATE_TEXT!r}]\n"
        "sys.exit(pressmark.cli.main())"
    )
    assert process.returncode == 1 and process.stderr.startswith(
        "pressmark: Pressmark met an error of its own"
    )
    text = read_only_log(log_directory, process.stderr)
    assert "KeyError" in text and PRIVATE_TEXT not in text + process.stderr
