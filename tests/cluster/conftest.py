"""These need a real OpenSearch: `pressmark local-cluster FOLDER -- python3 run.py test` gives them one."""

import os
import uuid
from itertools import count

import pytest

from tests.cluster.helpers import BackendPair, Remote, send_request
from tests.cluster.proxy import Proxy
from tests.ingest.library import Library


@pytest.fixture(scope="package")
def urls():
    """Gives URLs that no catalogue has yet, and removes their indexes in the end."""
    if not (server := os.environ.get("PRESSMARK_CLUSTER_URL")):
        pytest.skip("there is no OpenSearch in PRESSMARK_CLUSTER_URL")
    prefix = f"test-{uuid.uuid4().hex[:12]}"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PRESSMARK_CLUSTER_SHARDS", "3")
        yield (f"{server}/{prefix}-{number}" for number in count())
    send_request(f"{server}/any", "DELETE", f"/{prefix}-*")


@pytest.fixture
def remote(urls, tmp_path):
    return Remote(next(urls), tmp_path)


@pytest.fixture
def backend_pair(remote, tmp_path):
    return BackendPair(Library(tmp_path / "library"), remote)


@pytest.fixture
def proxy(remote):
    with Proxy(remote.path) as running:
        yield running
