"""Keeps a dbt project parsed, and runs it on a Warehouse under a given clock.

Each line on standard input is a JSON request, answered by one line of JSON.
"""

import datetime
import graphlib
import json
import os
import sys
import types
from pathlib import Path
from typing import Any

import dbt.context.base
import dbt.tracking
import jinja2
import stand_in
from building import Builder
from dbt.adapters.factory import get_adapter_by_type
from dbt.cli.main import dbtRunner
from dbt.config.runtime import RuntimeConfig
from dbt.flags import get_flags
from dbt.parser.manifest import ManifestLoader
from dbt.parser.schema_generic_tests import SchemaGenericTestParser
from dbt.parser.sources import SourcePatcher
from dbt_common.invocation import reset_invocation_id
from warehouse import DATABASE, Warehouse, table_name, translate

Message = dict[str, Any]


def set_clock(now: datetime.datetime) -> None:
    """Sets the time that Jinja sees, in run_started_at and in modules.datetime."""

    class Datetime(datetime.datetime):
        @classmethod
        def now(cls, tz: Any = None) -> Any:
            return now.astimezone(tz) if tz else now.replace(tzinfo=None)

        @classmethod
        def utcnow(cls) -> Any:
            return cls.now()

        today = utcnow

    class Date(datetime.date):
        @classmethod
        def today(cls) -> Any:
            return now.date()

    module = {**vars(datetime), "date": Date, "datetime": Datetime}
    names = ("date", "datetime", "time", "timedelta", "tzinfo")
    dbt.context.base.get_datetime_module_context = lambda: {name: module[name] for name in names}
    dbt.tracking.active_user = types.SimpleNamespace(run_started_at=now, do_not_track=True)


def spare_work() -> None:
    """Turns off the parts of dbt that take most of its time and change no model's rows."""
    SchemaGenericTestParser.parse_test = lambda *_, **__: None
    SourcePatcher.get_source_tests = lambda *_, **__: ()
    ManifestLoader.process_docs = lambda *_, **__: None
    # With no tests, their configs would pass for unused, which `warn_error` makes an error.
    RuntimeConfig.warn_for_unused_resource_config_paths = lambda *_, **__: None
    compile_template = jinja2.Environment.compile
    compiled: dict[tuple[Any, ...], Any] = {}

    def compile_once(environment: Any, *args: Any, **kwargs: Any) -> Any:
        key = (type(environment), *args, *kwargs.items())
        if key not in compiled:
            compiled[key] = compile_template(environment, *args, **kwargs)
        return compiled[key]

    jinja2.Environment.compile = compile_once


class Server:
    """Answers the requests, each of which names one of these methods."""

    def parse(self, project: str, dialect: str, variables: Message) -> Message:
        """Parses the project with a profile of our own, and lists its nodes, parents first."""
        self.warehouse, self.variables = Warehouse(dialect), variables
        stand_in.install(self.warehouse)
        scratch = Path(__file__).parent
        output = {"type": dialect, "database": DATABASE, "schema": "main", "threads": 1}
        profiles = {"tidemark": {"target": "prod", "outputs": {"prod": output}}}
        (scratch / "profiles.yml").write_text(json.dumps(profiles))
        spare_work()
        options = {
            "project-dir": project,
            "profiles-dir": scratch,
            "profile": "tidemark",
            "target": "prod",
            "target-path": scratch / "target",
            "log-path": scratch / "logs",
            "log-level": "none",
            "log-level-file": "none",
            "vars": json.dumps(variables),
        }
        switches = ("partial-parse", "write-json", "send-anonymous-usage-stats", "version-check")
        outcome = dbtRunner().invoke(
            ["parse", *(f"--{name}={value}" for name, value in options.items())]
            + [f"--no-{name}" for name in switches]
        )
        if not outcome.success:
            return {"error": str(outcome.exception)}
        self.manifest, self.adapter = outcome.result, get_adapter_by_type(dialect)
        self.manifest.build_flat_graph()
        self.nodes = {**self.manifest.nodes, **self.manifest.sources}
        for node in self.manifest.nodes.values():
            # A view gives the same rows, and is translated once instead of in each child.
            if node.is_ephemeral_model:
                node.config.materialized = "view"
        parents = {key: self.nodes[key].depends_on_nodes for key in sorted(self.nodes)}
        order = graphlib.TopologicalSorter(parents).static_order()
        return {"nodes": [self.describe(self.nodes[key]) for key in order if key in self.nodes]}

    def describe(self, node: Any) -> Message:
        package = self.adapter.config.load_dependencies()[node.package_name]
        return {
            "id": node.unique_id,
            "kind": str(node.resource_type),
            "name": node.name,
            "source": getattr(node, "source_name", ""),
            "path": os.path.abspath(Path(package.project_root, node.original_file_path)),
            "table": table_name(self.relation(node)),
            "materialized": getattr(node.config, "materialized", ""),
            "columnTypes": getattr(node.config, "column_types", {}),
            "parents": node.depends_on_nodes,
        }

    def relation(self, node: Any) -> Any:
        return self.adapter.Relation.create_from(self.adapter.config, node)

    def empty(self) -> Message:
        self.warehouse.empty()
        return {}

    def load(self, key: str, columns: list[list[str]], rows: list[list[Any]]) -> Message:
        self.warehouse.load(self.relation(self.nodes[key]), columns, rows)
        return {}

    def query(self, sql: str) -> Message:
        """Runs DuckDB's own SQL, which must return text."""
        return {"rows": self.warehouse.run(sql)}

    def translate(self, sql: str, dialect: str) -> Message:
        """Returns a warehouse's SQL as DuckDB's. It needs no project."""
        return {"rows": [[translate(sql, dialect)]]}

    def begin(self, now: str, variables: Message, full_refresh: bool) -> Message:
        """Starts an invocation."""
        time = datetime.datetime.fromisoformat(now)
        set_clock(time)
        reset_invocation_id()
        config = self.adapter.config
        config.cli_vars = {**self.variables, **variables}
        for name, value in {"which": "run", "full_refresh": full_refresh, "empty": False}.items():
            for flags in (get_flags(), config.args):
                vars(flags).update({name: value, name.upper(): value})
        self.builder = Builder(self.warehouse, self.adapter, self.manifest, time, full_refresh)
        return {}

    def build(self, key: str) -> Message:
        self.builder.build(self.nodes[key])
        return {}


def main() -> None:
    """Answers requests until standard input closes."""
    # dbt and a project's macros print, so the replies get a descriptor of their own.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    server = Server()
    for line in sys.stdin:
        request = json.loads(line)
        try:
            reply = getattr(server, request.pop("op"))(**request)
        except Exception as error:  # noqa: BLE001 - the caller reports it
            reply = {"error": str(error) or repr(error)}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
