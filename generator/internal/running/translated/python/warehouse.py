"""An in-memory DuckDB that takes another warehouse's SQL, by way of sqlglot."""

import functools
import json
import re
from typing import Any

import duckdb
import sqlglot
from sqlglot import exp

DATABASE = "warehouse"

Column = tuple[str, str]  # a name and DuckDB's type

# These change who may read a table or how it is stored, and never its rows.
HOUSEKEEPING = re.compile(
    r"(\s|--.*\n)*(grant|revoke|use|comment|analyze|vacuum|optimize|begin|commit"
    r"|alter\s+(session|warehouse)|alter\s+table\s+\S+\s+(set|cluster|owner))\b[^;]*;?\s*$",
    re.IGNORECASE,
)


# Types that are written with no digits or members. DuckDB's decimal would have 3 places, and
# its variant would not be what sqlglot's JSON functions expect.
BARE_TYPES = {
    ("bigquery", "DECIMAL"): "decimal(38, 9)",
    ("bigquery", "BIGDECIMAL"): "decimal(38, 9)",
    ("snowflake", "ARRAY"): "json[]",
    ("snowflake", "OBJECT"): "json",
    ("snowflake", "VARIANT"): "json",
}

LENIENT_CASTS = {
    "try_to_timestamp_ntz": "timestamp",
    "try_to_timestamp_ltz": "timestamptz",
    "try_to_timestamp_tz": "timestamptz",
}


SPARKS = ("spark", "databricks")
COMPARISONS = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.In)


def quoted(name: str) -> str:
    """Spells a name as an identifier of DuckDB."""
    return '"' + name.replace('"', '""') + '"'


def table_name(relation: Any) -> str:
    """Spells one of dbt's relations for DuckDB."""
    parts = (relation.database or DATABASE, relation.schema, relation.identifier)
    return ".".join(quoted(part.strip('"`')) for part in parts)


@functools.lru_cache(maxsize=1024)
def translate(sql: str, dialect: str) -> str:
    """Returns SQL as DuckDB's. What is known to lose its meaning is an error."""
    if dialect == "duckdb":
        return sql
    try:
        return ";\n".join(
            spelt(mend(statement, dialect))
            for statement in sqlglot.parse(sql, read=dialect)
            if statement and not isinstance(statement, exp.Semicolon)
        )
    except sqlglot.errors.SqlglotError as error:
        reason = re.sub(r"\x1b\[\d+m", "", str(error))
        raise ValueError(f"sqlglot cannot translate this {dialect} SQL: {reason}") from None


def spelt(node: exp.Expression) -> str:
    """Returns a statement or a part of one as DuckDB's SQL."""
    level = sqlglot.ErrorLevel.IMMEDIATE
    return str(node.sql("duckdb", comments=False, identify=True, unsupported_level=level))


def mend(statement: exp.Expression, dialect: str) -> exp.Expression:
    """Corrects what sqlglot leaves as it is, and DuckDB refuses or reads differently."""
    for node in reversed(list(statement.walk())):  # children before their parents
        if isinstance(node, COMPARISONS) and dialect in ("bigquery", *SPARKS):
            compare_by_position(node)
        elif isinstance(node, exp.Delete | exp.Update | exp.Insert):
            write_out(node)
        elif mended := mended_time(node, dialect) or mended_node(node, dialect):
            statement = mended if node is statement else statement
            node.replace(mended)
    return statement


def call(function: str, *arguments: exp.Expression) -> exp.Expression:
    """Returns a call of one of DuckDB's functions, which sqlglot will leave as it is."""
    return exp.Anonymous(this=function, expressions=[argument.copy() for argument in arguments])


def compare_by_position(comparison: exp.Expression) -> None:
    """Takes the names off the structs that are compared, as DuckDB would match members by them."""
    values = [value for side in comparison.iter_expressions() for value in values_of(side)]
    query = comparison.args.get("query")
    is_row = query and len(query.selects) == 1 and isinstance(values[0], exp.Tuple | exp.Struct)
    is_row = is_row and not any(isinstance(value, exp.Star) for value in values)
    structs = (struct.parent.alias for struct in comparison.root().find_all(exp.Struct))
    are_columns = all(isinstance(value, exp.Column) for value in values)
    are_structs = are_columns and {value.name for value in values} <= set(structs)
    for value in values:
        if isinstance(value, exp.Select):
            value.set("kind", None)
            value.replace(exp.select(call("row", exp.var("*columns(*)"))).from_(value.subquery()))
        elif isinstance(value, exp.Struct):
            value.replace(unnamed(value))
        elif isinstance(value, exp.Column) and (is_row or are_structs):
            value.replace(call("struct_values", value))
    if is_row:  # DuckDB would take a bare row for several columns
        comparison.set("this", call("coalesce", comparison.this, exp.null()))


def values_of(node: exp.Expression) -> list[exp.Expression]:
    """Returns the values that one side of a comparison lists. A `select as struct` is one."""
    if isinstance(node, exp.Select) and node.args.get("kind") != "STRUCT":
        parts = node.selects
    elif isinstance(node, exp.SetOperation):
        parts = [node.left, node.right]
    elif isinstance(node, exp.Array | exp.Unnest):
        parts = node.expressions
    elif isinstance(node, exp.Paren | exp.Alias | exp.Subquery):
        parts = [node.this]
    else:
        return [node]
    return [value for part in parts for value in values_of(part)]


def unnamed(value: exp.Expression) -> exp.Expression:
    """Returns a value with no names in it, if it is a struct."""
    value = value.expression if isinstance(value, exp.PropertyEQ) else value.unalias()
    return call("row", *map(unnamed, value.expressions)) if isinstance(value, exp.Struct) else value


def write_out(node: exp.Expression) -> None:
    """Writes out the short forms of delete, update and merge, which hooks use."""
    if isinstance(node, exp.Delete) and not node.this:
        node.set("this", node.args.pop("tables")[0])
    elif isinstance(node, exp.Update):
        for assignment in node.expressions:
            if isinstance(assignment, exp.EQ) and isinstance(assignment.this, exp.Column):
                assignment.this.set("table", None)
    elif isinstance(node, exp.Insert) and isinstance(node.this, exp.Var):  # insert row
        node.set("this", None)


def mended_time(node: exp.Expression, dialect: str) -> exp.Expression | None:
    """Corrects the functions of time that sqlglot drops, reverses or leaves alone.

    Any other time zone that it would drop is an error.
    """
    zone = node.args.get("zone")
    if isinstance(node, exp.TimeToStr) and zone:
        local = call("timezone", zone, exp.cast(node.this, "timestamptz"))
        return exp.TimeToStr(this=local, format=node.args["format"])
    if dialect in SPARKS and isinstance(node, exp.AtTimeZone):  # from_utc_timestamp
        return call("timezone", zone, exp.cast(node.this, "timestamptz"))
    if dialect in SPARKS and isinstance(node, exp.FromTimeZone):  # to_utc_timestamp
        return call("timezone", zone, exp.cast(node.this, "timestamp"))
    if dialect in SPARKS and isinstance(node, exp.DateDiff) and node.args.get("unit"):
        # With a unit it counts whole ones between times, and not boundaries between dates.
        end, start = (
            exp.cast(side.this if isinstance(side, exp.TsOrDsToDate) else side, "timestamp")
            for side in (node.this, node.expression)
        )
        return call("date_sub", exp.Literal.string(node.text("unit")), start, end)
    if isinstance(node, exp.Extract) and node.name.upper() == "DATE":
        return exp.cast(node.expression, "date")
    if isinstance(zone, exp.Expression) and zone.name != "UTC" and spelt(zone) not in spelt(node):
        raise sqlglot.errors.UnsupportedError(f"it drops the time zone of {node.sql(dialect)}")
    return None


def mended_node(node: exp.Expression, dialect: str) -> exp.Expression | None:
    """Returns what must stand in a node's place, if anything."""
    if isinstance(node, exp.DataType) and not node.expressions:
        spelling = BARE_TYPES.get((dialect, node.this.name))
        return exp.DataType.build(spelling, dialect="duckdb") if spelling else None
    if dialect != "snowflake":
        return None
    kind = isinstance(node, exp.Anonymous) and LENIENT_CASTS.get(node.name.lower())
    if kind and len(node.expressions) == 1:
        to = exp.DataType.build(kind, dialect="duckdb")
        return exp.TryCast(this=node.expressions[0].copy(), to=to)
    # Snowflake's payload:name::text has no quotes around it, while DuckDB's would.
    is_text = isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.TEXT_TYPES)
    if is_text and isinstance(node.this, exp.JSONExtract):
        return call("json_extract_string", node.this, exp.Literal.string("$"))
    if isinstance(node, exp.Lateral) and isinstance(node.this, exp.Explode):
        return flattened(node)
    return None


def flattened(lateral: exp.Expression) -> exp.Expression:
    """Returns `lateral flatten(x)` as a lateral subquery with Snowflake's columns."""
    value = lateral.this.this
    if isinstance(value, exp.Kwarg) and value.this.name.lower() == "input":
        value = value.expression
    if isinstance(value, exp.Kwarg) or lateral.this.expressions:
        raise ValueError("flatten is supported only with its input alone")
    rows = sqlglot.parse_one(
        "select key, try_cast(key as bigint) as index, value from json_each(cast(:input as json))",
        read="duckdb",
    )
    rows = exp.replace_placeholders(rows, input=value.copy())
    alias = exp.TableAlias(this=exp.to_identifier(lateral.alias or "flattened"))
    return exp.Lateral(this=rows.subquery(), alias=alias)


class Warehouse:
    """The database, which can reach neither files nor the network."""

    def __init__(self, dialect: str) -> None:
        self.dialect = dialect
        self.connection = duckdb.connect(
            config={
                "threads": 1,
                "memory_limit": "1GB",
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
            }
        )
        self.run(
            "set TimeZone = 'UTC'; set temp_directory = '';"
            " set enable_external_access = false; set lock_configuration = true"
        )
        self.attached: set[str] = set()
        self.empty()

    def empty(self) -> None:
        """Drops everything."""
        self.run("use memory")
        for name in self.attached:
            self.run(f"detach {quoted(name)}")
        self.attached = {DATABASE}
        self.run(f"attach ':memory:' as {DATABASE}; use {DATABASE}")

    def run(self, sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
        """Runs DuckDB's own SQL."""
        return list(self.connection.execute(sql, parameters).fetchall())

    def translated(self, sql: str) -> str:
        """Returns the warehouse's SQL as DuckDB's."""
        return translate(sql, self.dialect)

    def execute(self, sql: str) -> tuple[list[str], list[tuple[Any, ...]]]:
        """Runs the warehouse's SQL, and returns the names of the columns and the rows."""
        if HOUSEKEEPING.match(sql) or not (sql := self.translated(sql)).strip():
            return [], []
        result = self.connection.execute(sql)
        if result is None:  # the text held only comments
            return [], []
        return [self.folded(column[0]) for column in result.description or []], result.fetchall()

    def folded(self, name: str) -> str:
        """Returns a column's name as the warehouse would report it."""
        return name.upper() if self.dialect == "snowflake" else name

    def kind(self, relation: Any) -> str | None:
        """Returns table or view, or None for a relation that does not exist."""
        found = self.run(
            "select 'table', database_name, schema_name, table_name from duckdb_tables()"
            " union all select 'view', database_name, schema_name, view_name"
            " from duckdb_views() where not internal"
        )
        name = table_name(relation).lower()
        return next((k for k, *path in found if ".".join(map(quoted, path)).lower() == name), None)

    def columns(self, table: str) -> list[Column]:
        """Describes a table or view."""
        return [(row[0], row[1]) for row in self.run(f"describe {table}")]

    def create(self, kind: str, relation: Any, select: str) -> None:
        """Creates or replaces a table or view, from DuckDB's SQL."""
        name = table_name(relation)
        database = (relation.database or DATABASE).strip('"`').lower()
        if database not in self.attached:
            self.run(f"attach ':memory:' as {quoted(database)}")
            self.attached.add(database)
        schema = name[: name.rindex('."')]
        self.run(
            f"create schema if not exists {schema};"
            f" create or replace {kind} {name} as (\n{select}\n)"
        )

    def load(self, relation: Any, columns: list[list[str]], rows: list[list[Any]]) -> None:
        """Creates an input. Each column is a name and a type, and each value a text or None."""
        empty = ", ".join(f"null::{kind} as {quoted(name)}" for name, kind in columns)
        self.create("table", relation, f"select {empty} limit 0")
        values = ", ".join(f"(cells ->> {i})::{kind}" for i, (_, kind) in enumerate(columns))
        self.run(
            f"insert into {table_name(relation)} select {values}"
            " from (select unnest(?::json::json[]) as cells)",
            json.dumps(rows),
        )
