"""A dbt adapter that has a warehouse's name and quotes, and a Warehouse behind it.

Under that name `target.type` and `adapter.dispatch` take the branches that they take in
production, while the real adapter, which could connect, is never imported.
"""

import dataclasses
import importlib.util
import shutil
import sys
import types
from pathlib import Path
from typing import Any

import duckdb
from dbt.adapters.base import AdapterPlugin, BaseRelation, Column
from dbt.adapters.contracts.connection import AdapterResponse, Credentials
from dbt.adapters.contracts.relation import Policy
from dbt.adapters.sql import SQLAdapter, SQLConnectionManager
from dbt_common.clients.agate_helper import table_from_data_flat
from dbt_common.exceptions import DbtDatabaseError
from warehouse import Warehouse, table_name

HERE = Path(__file__).parent


def install(warehouse: Warehouse) -> None:
    """Makes dbt find the stand-in when it looks for the warehouse's adapter."""
    name = warehouse.dialect
    mark = "`" if name in ("bigquery", "spark", "databricks") else '"'
    quotes = name != "snowflake"

    @dataclasses.dataclass
    class NoCredentials(Credentials):  # type: ignore[misc]
        type = property(lambda _: name)
        unique_field = property(lambda _: name)

        def _connection_keys(self) -> tuple[str, ...]:
            return ("database", "schema", "project", "dataset")

        def connection_info(self, **_: Any) -> list[tuple[str, str]]:
            return list(zip(self._connection_keys(), [self.database, self.schema] * 2, strict=True))

    @dataclasses.dataclass(frozen=True, eq=False, repr=False)
    class StandInRelation(BaseRelation):  # type: ignore[misc]
        quote_character: str = mark
        quote_policy: Policy = dataclasses.field(
            default_factory=lambda: Policy(quotes, quotes, quotes)
        )
        # The batch's filter is a subquery, after which a model may put an alias of its own.
        require_alias: bool = False
        project = property(lambda self: self.database)
        dataset = property(lambda self: self.schema)

    class StandInColumn(Column):  # type: ignore[misc]
        quoted = property(lambda self: mark + self.column + mark)
        data_type = property(lambda self: self.dtype)

    class NoConnections(SQLConnectionManager):  # type: ignore[misc]
        TYPE = name
        cancel = exception_handler = get_response = open = None

    class StandIn(SQLAdapter):  # type: ignore[misc]
        ConnectionManager, Relation, Column = NoConnections, StandInRelation, StandInColumn

        @classmethod
        def date_function(cls) -> str:
            return "current_timestamp"

        @classmethod
        def quote(cls, identifier: str) -> str:
            return mark + identifier + mark

        def execute(self, sql: str, *_: Any, **__: Any) -> tuple[Any, Any]:
            try:
                names, rows = warehouse.execute(sql)
            except (duckdb.Error, ValueError) as error:
                raise DbtDatabaseError(str(error)) from None
            records = [dict(zip(names, row, strict=True)) for row in rows]
            return AdapterResponse(_message="OK"), table_from_data_flat(records, names)

        def get_relation(self, database: str, schema: str, identifier: str) -> Any:
            relation = self.Relation.create(database, schema, identifier)
            kind = warehouse.kind(relation)
            return relation.incorporate(type=kind) if kind else None

        def get_columns_in_relation(self, relation: Any) -> list[Any]:
            found = warehouse.columns(table_name(relation)) if warehouse.kind(relation) else []
            return [StandInColumn(warehouse.folded(column), kind) for column, kind in found]

        def drop_relation(self, relation: Any) -> None:
            if kind := warehouse.kind(relation):
                warehouse.run(f"drop {kind} {table_name(relation)}")

        def commit_if_has_connection(self) -> None:
            pass

        def has_dbr_capability(self, _: str) -> bool:
            return True

    StandIn._available_ |= {"has_dbr_capability"}
    plugin = AdapterPlugin(StandIn, NoCredentials, str(include_folder(name)))
    for suffix in ("", ".__about__", ".__version__"):
        module = types.ModuleType(f"dbt.adapters.{name}{suffix}")
        vars(module).update(Plugin=plugin, version="1.9.0")
        sys.modules[module.__name__] = module


def include_folder(name: str) -> Path:
    """Writes the adapter's own dbt package: its spelling of dbt's cross-database macros."""
    folder = HERE / "include" / name
    if name == "duckdb":
        package = importlib.util.find_spec("dbt.include.duckdb")
        assert package and package.origin
        shutil.copytree(Path(package.origin).parent / "macros" / "utils", folder / "macros")
    (folder / "macros").mkdir(parents=True, exist_ok=True)
    shutil.copy(HERE / "cross_database.sql", folder / "macros")
    (folder / "dbt_project.yml").write_text(f"name: dbt_{name}\nconfig-version: 2\n")
    return folder
