"""`local-cluster` and `login`."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import click

import pressmark
from pressmark.cli.options import PATH_TYPE, catalogue_argument, json_option
from pressmark.cli.output import print_json, print_line
lazy from pressmark.util import Location


@click.command("local-cluster")
@click.argument("data_directory", metavar="FOLDER", type=PATH_TYPE)
@click.argument("command", metavar="[-- COMMAND...]", nargs=-1)
@click.option("--port", type=click.IntRange(1024, 65000), default=9200, metavar="N", help="Default 9200.")
@click.option("--nodes", type=click.IntRange(1, 9), default=1, metavar="N", help="Default 1.")
@click.option(
    "--heap", "heap_megabytes", type=click.IntRange(min=256), default=1024, metavar="MB", help="Of each node."
)
@json_option
def run_local_cluster(data_directory: Path, command: tuple[str, ...], as_json: bool, **options: Any) -> int:
    """Run OpenSearch on loopback, with its data in FOLDER, until Ctrl+C.

    With a COMMAND, run that with the server's URL in PRESSMARK_CLUSTER_URL, and then stop.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with pressmark.local_cluster(data_directory, **options) as cluster:
        if command:
            return subprocess.call(command, env=os.environ | {"PRESSMARK_CLUSTER_URL": cluster.url})
        if as_json:
            print_json({"url": cluster.url})
        else:
            print_line(f"OpenSearch is ready. A catalogue's URL is {cluster.url}/NAME. Ctrl+C stops it.")
        sys.stdout.flush()
        while any(node.poll() is None for node in cluster.nodes):
            time.sleep(1)
    raise pressmark.CatalogueError(f"OpenSearch has stopped. The .log files in {data_directory} say why.")


@click.command("login")
@catalogue_argument
@click.option("--user", prompt="User", metavar="NAME")
@json_option
def log_in(location: Location, user: str, as_json: bool) -> None:
    """Keep a name and password for CATALOGUE's cluster in the system's keyring."""
    pressmark.log_in(location, user, click.prompt("Password", hide_input=True, err=True))
    if as_json:
        print_json({"user": user})
    else:
        print_line("The password is in the system's keyring.")


COMMANDS = (run_local_cluster, log_in)
