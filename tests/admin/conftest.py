from tests.cli.conftest import run_cli
from tests.ingest.conftest import library

__all__ = ["library", "run_cli"]
