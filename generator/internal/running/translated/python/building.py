"""Builds one model: dbt renders its Jinja, and the Warehouse runs the result.

`dbt run` would take a second or two to set itself up, and a probe makes hundreds of runs.
"""

import copy
import dataclasses
import datetime
import re
import types
from typing import Any

from dbt.clients.jinja import get_rendered
from dbt.context.providers import generate_parser_model_context, generate_runtime_model_context
from dbt.contracts.graph.nodes import BatchContext
from dbt.materializations.incremental.microbatch import MicrobatchBuilder
from strategies import STAGED, Increment, listed
from warehouse import Warehouse, quoted, table_name

# These configs hold SQL, which a model may write from a var or from today's date.
SQL_CONFIGS = ("partitions", "predicates", "incremental_predicates", "sql_header")
VIEWS = ("view", "materialized_view", "dynamic_table")


@dataclasses.dataclass
class Builder:
    """One invocation of dbt."""

    warehouse: Warehouse
    adapter: Any
    manifest: Any
    now: datetime.datetime
    full_refresh: bool

    def relation(self, node: Any) -> Any:
        return self.adapter.Relation.create_from(self.adapter.config, node)

    def context(self, node: Any) -> dict[str, Any]:
        return dict(generate_runtime_model_context(node, self.adapter.config, self.manifest))

    def config(self, node: Any) -> dict[str, Any]:
        """Returns a model's config as this invocation's parse would have frozen it."""
        config: dict[str, Any] = node.config.to_dict()
        if any(config.get(key) for key in SQL_CONFIGS):
            given: dict[str, Any] = {}
            recorder = types.SimpleNamespace(
                add_config_call=given.update, add_unrendered_config_call=lambda _: None
            )
            spare = copy.deepcopy(node)
            context = generate_parser_model_context(
                spare, self.adapter.config, self.manifest, recorder
            )
            get_rendered(spare.raw_code, context, spare, capture_macros=True)
            config.update({key: given[key] for key in SQL_CONFIGS if key in given})
        return config

    def build(self, node: Any) -> None:
        """Runs a model with its hooks."""
        kind, config = node.config.materialized, self.config(node)
        if node.language != "sql" or kind not in (*VIEWS, "table", "incremental"):
            what = f"materialized as {kind}" if node.language == "sql" else "written in Python"
            raise ValueError(f"a model that is {what} cannot be built here")
        refresh = self.full_refresh if config["full_refresh"] is None else config["full_refresh"]
        adds = kind == "incremental" and not refresh
        adds = adds and self.warehouse.kind(self.relation(node)) == "table"
        microbatch = kind == "incremental" and config["incremental_strategy"] == "microbatch"
        batches = self.batches(node, adds) if microbatch else [None]
        for batch in batches:
            if batch:
                node.batch = batch
            context = self.context(node)
            if batch and adds:
                context.update(is_incremental=lambda: True, should_full_refresh=lambda: False)
            sql = get_rendered(node.raw_code, context, node)
            context.update(compiled_code=sql, sql=sql)
            if batch is batches[0]:
                self.run_hooks(node, node.config.pre_hook, context)
            self.write(node, config, sql, adds)
            adds = True
        self.run_hooks(node, node.config.post_hook, context)

    def run_hooks(self, node: Any, hooks: list[Any], context: dict[str, Any]) -> None:
        for hook in hooks:
            # Only these two run a hook that asks to be outside the transaction.
            if hook.transaction or self.warehouse.dialect in ("duckdb", "postgres"):
                self.warehouse.execute(get_rendered(hook.sql, context, node))

    def write(self, node: Any, config: dict[str, Any], sql: str, adds: bool) -> None:
        warehouse, relation = self.warehouse, self.relation(node)
        if config.get("sql_header"):
            warehouse.execute(config["sql_header"])
        if adds and isinstance(partition_by := config.get("partition_by"), dict):
            newest = f"(select max({partition_by['field']}) from {relation})"
            sql = re.sub(r"\b_dbt_max_partition\b", lambda _: newest, sql)
        select = warehouse.translated(sql)
        if not adds:
            warehouse.create(
                "view" if config["materialized"] in VIEWS else "table", relation, select
            )
            return
        warehouse.run(f"create or replace temporary table {STAGED} as (\n{select}\n)")
        nulls_match = bool(self.adapter.config.flags.get("enable_truthy_nulls_equals_macro"))
        batch = getattr(node, "batch", None)
        Increment(warehouse, table_name(relation), config, batch, nulls_match).apply()

    def batches(self, node: Any, adds: bool) -> list[Any]:
        """Returns dbt's batches for this run, without those that no row falls in.

        A first build from a `begin` some years ago has thousands, nearly all of them empty.
        """
        planner = MicrobatchBuilder(node, adds, None, None, self.now)
        end = planner.build_end_time()
        size = node.config.batch_size
        occupied = {planner.truncate_timestamp(time, size) for time in self.times_near(node)}
        spans = planner.build_batches(planner.build_start_time(end), end)
        return [
            BatchContext(planner.batch_id(start, size), start, stop)
            for start, stop in spans
            if start in occupied or start == spans[0][0]
        ]

    def times_near(self, node: Any) -> list[datetime.datetime]:
        """Returns each time that a model or its parents hold."""
        found = []
        nodes = {**self.manifest.nodes, **self.manifest.sources}
        for other in [node, *(nodes[key] for key in node.depends_on.nodes)]:
            if not self.warehouse.kind(relation := self.relation(other)):
                continue
            table = table_name(relation)
            columns = [
                quoted(name)
                for name, kind in self.warehouse.columns(table)
                if kind.startswith(("DATE", "TIMESTAMP"))
            ]
            for time in map(self.warehouse.translated, listed(other.config.event_time)):
                columns.append(time)
            for column in columns:
                found += self.warehouse.run(
                    f"select distinct try_cast({column} as timestamp) from {table}"
                )
        return [time for (time,) in found if time]
