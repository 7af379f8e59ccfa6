"""Run OpenSearch on this machine, for trying a cluster and for tests. It listens on loopback alone."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any
lazy import pwd

from pressmark.errors import CatalogueError
from pressmark.formats.io.options import PathLike

_HOST = "127.0.0.1"
_TRANSPORT_OFFSET = 100
_SECONDS_TO_START, _SECONDS_TO_STOP = 600, 30
_UNPRIVILEGED = "nobody"
_SETTINGS = {
    "cluster.name": "pressmark",
    "network.host": _HOST,
    "indices.query.bool.max_clause_count": 32_768,
    # A workstation's disk is often fuller than OpenSearch allows a server's to be.
    "cluster.routing.allocation.disk.threshold_enabled": False,
}


@dataclass(frozen=True, slots=True)
class LocalCluster:
    url: str
    """With a slash and a name added, it is a catalogue's URL."""
    nodes: list[subprocess.Popen[bytes]]


def _find_installation() -> Path:
    if not (program := shutil.which("opensearch")):
        raise CatalogueError(
            t"There is no opensearch on the PATH. To install it: micromamba create -n opensearch -c"
            t" conda-forge opensearch. Then put `micromamba run -n opensearch` before this command."
        )
    home = Path(program).resolve().parents[1]
    # conda-forge's package lacks this directory, and OpenSearch does not start without it.
    (home / "plugins").mkdir(exist_ok=True)
    return home


def _configure_node(home: Path, directory: Path, node_index: int, ports: range, heap: int) -> None:
    """A node writes nothing outside its directory."""
    config = directory / "config"
    for item in (config, directory / "data", directory / "logs"):
        item.mkdir(parents=True, exist_ok=True)
    for name in ("log4j2.properties", "fips_java.security"):
        if (home / "config" / name).exists():
            shutil.copyfile(home / "config" / name, config / name)
    defaults = (home / "config" / "jvm.options").read_text(encoding="utf-8").splitlines()
    options = [line for line in defaults if not any(mark in line for mark in ("logs/", "HeapDump", "-Xm"))]
    (config / "jvm.options").write_text("\n".join([*options, f"-Xms{heap}m", f"-Xmx{heap}m"]), "utf-8")
    settings = _SETTINGS | {
        "node.name": f"node-{node_index}",
        "path.data": str(directory / "data"),
        "path.logs": str(directory / "logs"),
        "http.port": ports[node_index],
        "transport.port": ports[node_index] + _TRANSPORT_OFFSET,
        "discovery.seed_hosts": [f"{_HOST}:{port + _TRANSPORT_OFFSET}" for port in ports],
        "cluster.initial_cluster_manager_nodes": [f"node-{item}" for item in range(len(ports))],
    }
    # JSON is YAML.
    (config / "opensearch.yml").write_text(json.dumps(settings, indent=1), encoding="utf-8")


@contextmanager
def _run_node(home: Path, directory: Path) -> Iterator[subprocess.Popen[bytes]]:
    account: dict[str, Any] = {}
    if sys.platform != "win32" and os.geteuid() == 0:
        # OpenSearch refuses to run as root.
        entry = pwd.getpwnam(_UNPRIVILEGED)
        account = {"user": entry.pw_uid, "group": entry.pw_gid, "extra_groups": []}
        for item in (directory, directory / "config", directory / "data", directory / "logs"):
            os.chown(item, entry.pw_uid, entry.pw_gid, follow_symlinks=False)
    program = home / "bin" / ("opensearch.bat" if os.name == "nt" else "opensearch")
    environment = os.environ | {"OPENSEARCH_PATH_CONF": str(directory / "config")}
    with (directory.parent / f"{directory.name}.log").open("wb") as log:
        streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        process = subprocess.Popen([program], cwd=home, env=environment, **streams, **account)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(_SECONDS_TO_STOP)
        except subprocess.TimeoutExpired:
            process.kill()


def _require_free_port(port: int) -> None:
    """Or another server's answer would be taken for this one's."""
    try:
        socket.create_server((_HOST, port)).close()
    except OSError, OverflowError:
        raise CatalogueError(t"Port {port} is not free. Choose another with --port.") from None


def _is_ready(ports: range) -> bool:
    with suppress(OSError, HTTPException):
        for port in ports:
            connection = HTTPConnection(_HOST, port, timeout=5)
            query = f"wait_for_nodes={len(ports)}&wait_for_status=yellow&timeout=1s"
            connection.request("GET", f"/_cluster/health?{query}")
            status = connection.getresponse().status
            connection.close()
            if status != 200:
                return False
        return True
    return False


@contextmanager
def local_cluster(
    folder: PathLike, *, port: int = 9200, nodes: int = 1, heap_megabytes: int = 1024
) -> Iterator[LocalCluster]:
    """Starts the `opensearch` on the PATH, with its data in the folder. Nodes take consecutive ports."""
    home, root, ports = _find_installation(), Path(folder).resolve(), range(port, port + nodes)
    for item in ports:
        _require_free_port(item)
        _require_free_port(item + _TRANSPORT_OFFSET)
    with ExitStack() as stack:
        processes = []
        for node_index in range(nodes):
            _configure_node(home, root / f"node-{node_index}", node_index, ports, heap_megabytes)
            processes.append(stack.enter_context(_run_node(home, root / f"node-{node_index}")))
        deadline = time.monotonic() + _SECONDS_TO_START
        while not _is_ready(ports):
            if time.monotonic() > deadline or any(item.poll() is not None for item in processes):
                raise CatalogueError(t"OpenSearch did not start. The .log files in {root} say why.")
            time.sleep(0.25)
        yield LocalCluster("http://" + ",".join(f"{_HOST}:{item}" for item in ports), processes)
