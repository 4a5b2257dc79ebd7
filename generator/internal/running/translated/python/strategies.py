"""dbt's incremental strategies as each warehouse's adapter runs them, faults included.

A null key matches nothing, so its rows pile up. A key or partition with no new row keeps
its old rows. A predicate hides stored rows from the match, so their keys are inserted again.
"""

import dataclasses
from typing import Any

from warehouse import Warehouse, quoted

STAGED = "dbt_staged"
OLD, NEW = "DBT_INTERNAL_DEST", "DBT_INTERNAL_SOURCE"

# Go recognises this text: it is the warehouse's own refusal, and no limit of the translation.
AMBIGUOUS_MERGE = "the merge matches a stored row with more than one new row"

DEFAULTS = {"bigquery": "merge", "snowflake": "merge", "databricks": "merge", "spark": "append"}


def listed(value: Any) -> list[Any]:
    """Returns a config that is one value or several as a list."""
    return list(value) if isinstance(value, list | tuple) else [value] if value else []


@dataclasses.dataclass
class Increment:
    """Moves the staged rows into a model's table."""

    warehouse: Warehouse
    table: str
    config: dict[str, Any]
    batch: Any  # of a microbatch model
    nulls_match: bool  # the flag enable_truthy_nulls_equals_macro

    def apply(self) -> None:
        """Runs the strategy that the config names."""
        name = self.config.get("incremental_strategy") or "default"
        if name == "default":
            name = DEFAULTS.get(self.warehouse.dialect, "delete+insert")
        strategies = {
            "append": self.append,
            "merge": self.merge,
            "delete+insert": self.delete_and_insert,
            "insert_overwrite": self.insert_overwrite,
            "microbatch": self.microbatch,
        }
        if name not in strategies:
            raise ValueError(f"the incremental strategy {name} is not one of dbt's own")
        self.follow_schema()
        strategies[name]()

    def names(self, table: str) -> list[str]:
        return [name.lower() for name, _ in self.warehouse.columns(table)]

    def follow_schema(self) -> None:
        policy = self.config.get("on_schema_change")
        if policy not in ("fail", "append_new_columns", "sync_all_columns"):
            return
        stored, staged = self.names(self.table), self.names(STAGED)
        if policy == "fail" and set(stored) != set(staged):
            raise ValueError("the new rows' columns are not the table's (on_schema_change: fail)")
        for name, kind in self.warehouse.columns(STAGED):
            if name.lower() not in stored:
                self.warehouse.run(f"alter table {self.table} add column {quoted(name)} {kind}")
        for name in set(stored) - set(staged) if policy == "sync_all_columns" else ():
            self.warehouse.run(f"alter table {self.table} drop column {quoted(name)}")

    def written_columns(self) -> list[str]:
        follows = self.config.get("on_schema_change") in ("append_new_columns", "sync_all_columns")
        return self.names(STAGED if follows else self.table)

    def expression(self, sql: Any) -> str:
        return f"({self.warehouse.translated(str(sql))})"

    def predicates(self) -> list[str]:
        given = self.config.get("predicates") or self.config.get("incremental_predicates")
        return [self.expression(predicate) for predicate in listed(given)]

    def delete(self, *conditions: str) -> None:
        where = " and ".join(conditions)
        # A predicate names the table by dbt's alias, by dbt-duckdb's, or by its own name.
        alias = next((a for a in (OLD, "DBT_INCREMENTAL_TARGET") if a in where.upper()), "")
        self.warehouse.run(f"delete from {self.table} {alias} where {where}")

    def append(self) -> None:
        columns = ", ".join(map(quoted, self.written_columns()))
        self.warehouse.run(f"insert into {self.table} ({columns}) select {columns} from {STAGED}")

    def among_staged(self, expressions: list[str], equals: str = "=") -> str:
        """Returns the condition that a staged row has a stored row's values."""
        values = ", ".join(f"{sql} as _key{i}" for i, sql in enumerate(expressions))
        match = " and ".join(f"_key{i} {equals} {sql}" for i, sql in enumerate(expressions))
        return f"exists (select 1 from (select {values} from {STAGED}) where {match})"

    def delete_and_insert(self) -> None:
        keys = listed(self.config.get("unique_key"))
        if len(keys) == 1 and "(" not in keys[0]:
            keys = keys[0].split(",")
        if keys:
            self.delete(self.among_staged([self.expression(k) for k in keys]), *self.predicates())
        self.append()

    def merge(self) -> None:
        key = self.config.get("unique_key")
        if not key:
            return self.append()
        equals = "is not distinct from" if self.nulls_match and isinstance(key, str) else "="
        matches = [self.expression(f"{NEW}.{k} {equals} {OLD}.{k}") for k in listed(key)]
        on = " and ".join(matches + self.predicates())
        old, new = f"{self.table} as {OLD}", f"{STAGED} as {NEW}"
        twice = f"select 1 from {old} join {new} on {on} group by {OLD}.rowid having count(*) > 1"
        if self.warehouse.dialect != "duckdb" and self.warehouse.run(twice):
            raise ValueError(AMBIGUOUS_MERGE)

        def named(setting: str) -> list[str]:
            return [name.strip('"`').lower() for name in listed(self.config.get(setting))]

        columns = self.written_columns()
        updated = named("merge_update_columns") or [
            name for name in columns if name not in named("merge_exclude_columns")
        ]
        self.warehouse.run(
            f"merge into {old} using {new} on {on} when matched then update set "
            + ", ".join(f"{quoted(name)} = {NEW}.{quoted(name)}" for name in updated)
            + f" when not matched then insert ({', '.join(map(quoted, columns))})"
            + f" values ({', '.join(f'{NEW}.{quoted(name)}' for name in columns)})"
        )

    def insert_overwrite(self) -> None:
        dialect, partition_by = self.warehouse.dialect, self.config.get("partition_by")
        if dialect in ("duckdb", "postgres"):
            raise ValueError(f"{dialect} has no insert_overwrite")
        if dialect == "bigquery":
            self.delete(self.bigquery_partitions(partition_by))
        elif dialect == "snowflake" or not partition_by:
            self.delete("true")
        else:
            columns = [self.expression(column) for column in listed(partition_by)]
            self.delete(self.among_staged(columns, "is not distinct from"))
        self.append()

    def bigquery_partitions(self, partition_by: Any) -> str:
        """Returns the condition for the listed partitions, or else for those with new rows."""
        if not isinstance(partition_by, dict):
            raise ValueError("insert_overwrite needs partition_by, with a field")
        partition = self.expression(partition_by["field"])
        kind = partition_by.get("data_type", "date").lower()
        if kind != "int64":
            partition = f"date_trunc('{partition_by.get('granularity', 'day')}', {partition})"
        if static := listed(self.config.get("partitions")):
            values = self.warehouse.translated(f"({', '.join(map(str, static))})")
            return f"{partition} in {values}"
        return self.among_staged([partition])

    def microbatch(self) -> None:
        if self.warehouse.dialect in ("bigquery", "spark"):
            return self.insert_overwrite()
        if self.warehouse.dialect == "postgres":
            return self.merge()
        time = f"{self.expression(self.config['event_time'])}::timestamptz"
        start, end = self.batch.event_time_start, self.batch.event_time_end
        in_batch = f"{time} >= '{start}' and {time} < '{end}'"
        if self.warehouse.dialect == "duckdb":
            self.warehouse.run(f"delete from {STAGED} where ({in_batch}) is not true")
        self.delete(in_batch, *self.predicates())
        self.append()
