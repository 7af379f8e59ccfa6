import gc
import json
import os
import sys
from itertools import count
from pathlib import Path
from statistics import mode

import PySide6.QtCore  # noqa: F401
import pytest
from hypothesis import HealthCheck, settings

import pressmark
from pressmark_desktop.process_tuning import remove_feature_import_hook
from tests.windows_sharing import SharingRules


def find_windows_font_directory():
    """Return the directory of most registered fonts. Wine registers the host's, and leaves its own empty."""
    import winreg

    with winreg.OpenKey(
        winreg.HKEY_LOCAL_MACHINE, r"Software\Microsoft\Windows NT\CurrentVersion\Fonts"
    ) as key:
        names = [winreg.EnumValue(key, index)[1] for index in range(winreg.QueryInfoKey(key)[1])]
    return mode(Path(os.environ["SYSTEMROOT"], "Fonts", name).parent for name in names)


os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if sys.platform == "win32":
    # There, the offscreen platform does not find the system's fonts by itself.
    os.environ.setdefault("QT_QPA_FONTDIR", str(find_windows_font_directory()))
remove_feature_import_hook()
pytest.register_assert_rewrite("tests.contract.checks")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Exempt the modules and test items, which live until the end, from garbage collection."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture
def windows_sharing(monkeypatch):
    """Apply Windows's sharing rules. To apply them to any test: `pytest -o usefixtures=windows_sharing`."""
    if sys.platform == "darwin":
        pytest.skip("macOS has neither Windows's sharing rules nor the /proc that their stand-in reads")
    return SharingRules(monkeypatch)


@pytest.fixture(scope="session")
def shared_data():
    """Real catalogues and format samples, which belong to others and lie outside the project."""
    directory = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not directory.is_dir():
        pytest.skip("the third-party test data is not in ../shared/data")
    return directory


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """Keep the tests away from the profiles and sample catalogue of whoever runs them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PRESSMARK_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture
def catalogue_of(tmp_path):
    """Opens a new catalogue of some JSON Lines records, imported in the given groups one after another."""
    numbers = count()

    def create_catalogue(*groups, view="public"):
        directory = tmp_path / f"catalogue-{next(numbers)}"
        for records in groups:
            file = tmp_path / f"records-{next(numbers)}.jsonl"
            file.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
            pressmark.import_files(directory, [file], force=True)
        return pressmark.open(directory, view)

    return create_catalogue
