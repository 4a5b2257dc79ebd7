"""Runs dbt in one long-lived process, which saves its start-up on every command.

Each line on standard input is a JSON request, answered by one line of JSON.
"""

import graphlib
import json
import os
import sys
import traceback
from typing import Any

from dbt.adapters.factory import get_adapter_by_type
from dbt.artifacts.schemas.run import RunExecutionResult
from dbt.cli.main import dbtRunner
from dbt.contracts.graph.manifest import Manifest
from dbt_common.events.base_types import EventMsg
from dbt_common.tests import enable_test_caching

Message = dict[str, Any]


class Driver:
    """Holds the project that was parsed last."""

    def __init__(self) -> None:
        self.manifest = Manifest()

    def parse(self, args: list[str]) -> Message:
        """Parses a project, and describes its models, inputs and tests."""
        outcome = dbtRunner().invoke(["parse", "--no-write-json", *args])
        if not isinstance(outcome.result, Manifest):
            return {"error": str(outcome.exception)}
        self.manifest = outcome.result
        nodes = {**self.manifest.nodes, **self.manifest.sources}
        parents = {key: nodes[key].depends_on_nodes for key in sorted(nodes)}
        return {
            "nodes": [
                {
                    "id": key,
                    "kind": str(nodes[key].resource_type),
                    "name": nodes[key].name,
                    "source": getattr(nodes[key], "source_name", ""),
                    "relation": getattr(nodes[key], "relation_name", ""),
                    "schema": nodes[key].schema,
                    "severity": getattr(nodes[key].config, "severity", "").lower(),
                }
                for key in graphlib.TopologicalSorter(parents).static_order()
            ]
        }

    def invoke(self, args: list[str], env: dict[str, str], results: str) -> Message:
        """Runs a command on the parsed project, and writes its results to a file."""
        events: list[dict[str, str]] = []

        def record(event: EventMsg) -> None:
            info = event.info
            if info.level != "debug" or info.name == "SQLQuery":
                events.append({"name": info.name, "level": info.level, "msg": info.msg})

        os.environ.update(env)
        outcome = dbtRunner(self.manifest, [record]).invoke(args)
        if outcome.exception:
            return {"error": str(outcome.exception)}
        if isinstance(outcome.result, RunExecutionResult):
            outcome.result.write(results)
        return {"events": events}

    def adapter(self) -> Any:
        """Returns the adapter of the last command."""
        return get_adapter_by_type(str(self.manifest.metadata.adapter_type))

    def disconnect(self) -> Message:
        """Lets go of a DuckDB file, which only one process can have open."""
        connections = self.adapter().connections
        getattr(connections, "close_all_connections", connections.cleanup_all)()
        return {}

    def query(self, sql: str, fetch: bool) -> Message:
        """Runs and commits a statement through the project's adapter."""
        adapter = self.adapter()
        with adapter.connection_named("realdbt"):
            adapter.connections.begin()
            _, table = adapter.execute(sql, fetch=fetch)
            adapter.connections.commit()
        return {
            "columns": list(table.column_names),
            "rows": [[v if v is None else str(v) for v in row] for row in table.rows],
        }


def main() -> None:
    """Answers requests until standard input closes."""
    # dbt and the engines print, so the replies get a descriptor of their own.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    enable_test_caching()
    driver = Driver()
    for line in sys.stdin:
        request = json.loads(line)
        try:
            reply = getattr(driver, request.pop("op"))(**request)
        except Exception:  # noqa: BLE001 - the caller reports it
            reply = {"error": traceback.format_exc(limit=-1, chain=False)}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
