"""Serves local-bigquery, with what it lacks filled in from BigQuery's manual.

The argument is the project's default time zone.
"""

import collections
import datetime
import functools
import json
import re
import sys
import threading
import zoneinfo
from typing import Any

import duckdb
import sqlglot
from local_bigquery import app
from local_bigquery.catalog import metadata, tables
from local_bigquery.engine import database
from local_bigquery.jobs import merge, query, store
from local_bigquery.settings import settings
from local_bigquery.sql import dialect, native, rules, script
from local_bigquery.sql.rules import partitions, strings
from serving import divide, serve
from sqlglot import exp

EPOCH = datetime.datetime(1970, 1, 1)
MICROSECOND = datetime.timedelta(microseconds=1)
KEPT_RESULTS = 4

results: collections.deque[str] = collections.deque()
jobs: dict[tuple[str, str], Any] = {}
known_metadata: dict[tuple[str, ...], Any] = {}
metadata_lock = threading.Lock()

# Each replaces the emulator's function of that name.
FUNCTIONS = {
    "_date": """(t, zone) AS timezone(zone, t)::DATE""",
    "json_query": """
        (j JSON, p) AS json_extract(j, p),
        (j VARCHAR, p) AS _json_as_written(j, p)""",
    "json_value": """(j, p) AS json_extract_string(j, p)""",
    "json_keys": """
        (j, depth) AS list_transform(json_keys(j), lambda k:
            CASE WHEN regexp_matches(k, '[."\\\\[:cntrl:]]')
            THEN to_json(k)::VARCHAR ELSE k END)""",
    "parse_json": """
        (s) AS _parse_json(s)::JSON,
        (s, mode) AS _parse_json(s)::JSON""",
    "rpad": """(text, n, fill) AS left(text || repeat(fill, n), n)""",
    "timestamp": """
        (t VARCHAR, zone) AS CASE WHEN regexp_matches(t, ':.*[+-]')
            THEN ('two zones: ' || t)::TIMESTAMPTZ ELSE timezone(zone, t::TIMESTAMP) END,
        (t TIMESTAMP, zone) AS make_timestamptz(_wall_to_instant(epoch_us(t), zone))""",
    "timestamp_micros": """
        (n) AS CASE WHEN n NOT BETWEEN -62135596800000000 AND 253402300799999999
            THEN error('timestamp out of range') ELSE make_timestamptz(n) END""",
    "unix_micros": """(t) AS epoch_us(t)""",
}


class Number(str):
    """A JSON number, as it was written."""


def first_of_each_key(members: list[tuple[str, Any]]) -> dict[str, Any]:
    """Keeps the first value of a repeated key."""
    return {key: next(v for k, v in members if k == key) for key, _ in members}


def parse_json(text: str) -> str:
    """PARSE_JSON is strict, and turns fractions and wide integers into floats."""

    def integer(digits: str) -> float:
        return int(digits) if -(2**63) <= int(digits) < 2**64 else float(digits)

    value = json.loads(text, parse_int=integer, object_pairs_hook=first_of_each_key)
    return json.dumps(value, allow_nan=False, ensure_ascii=False, sort_keys=True).encode().decode()


def json_as_written(text: str, path: str) -> str | None:
    """JSON_QUERY on text keeps numbers, and replaces each half of an escaped pair."""

    def write(value: Any) -> str:
        if isinstance(value, dict):
            return "{" + ",".join(f"{write(k)}:{write(v)}" for k, v in value.items()) + "}"
        if isinstance(value, list):
            return "[" + ",".join(map(write, value)) + "]"
        return value if isinstance(value, Number) else json.dumps(value, ensure_ascii=False)

    text = re.sub(r"(\\\\)|\\u[dD][89a-fA-F]..", lambda match: match[1] or "\ufffd", text)
    value = json.loads(
        text, parse_int=Number, parse_float=Number, object_pairs_hook=first_of_each_key
    )
    for key, index in re.findall(r'\."([^"]*)"|\[([0-9]+)\]', path):
        if index:
            value = value[int(index)] if isinstance(value, list) and value[int(index) :] else None
        else:
            value = value.get(key) if isinstance(value, dict) else None
    return None if value is None else write(value)


def wall_to_instant(wall: int, zone: str) -> int:
    """A repeated or skipped time takes the offset from before the change."""
    offset = zoneinfo.ZoneInfo(zone).utcoffset(EPOCH + wall * MICROSECOND)
    return wall - (offset or datetime.timedelta()) // MICROSECOND


def attach(connection: Any, project: str) -> None:
    """Keeps tables in memory, since the emulator would download DuckLake."""
    connection.execute(f"ATTACH IF NOT EXISTS ':memory:' AS {database.quote(project)}")
    database._attached.add(project)


@functools.cache
def connect() -> Any:
    """Opens the emulator's database, without the spatial extension that it would download."""
    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})
    connection.execute(f"SET GLOBAL TimeZone = '{sys.argv[1]}'")
    connection.execute("ATTACH ':memory:' AS emulator; ATTACH ':memory:' AS bq")
    connection.execute(database.EMULATOR_SCHEMA)
    native.register(connection)
    connection.create_function("_divide", divide)
    connection.create_function("_parse_json", parse_json, exception_handling="return_null")
    connection.create_function("_wall_to_instant", wall_to_instant)
    connection.create_function(
        "_json_as_written",
        lambda text, path: None if text is None else json_as_written(text, path),
        ["VARCHAR", "VARCHAR"],
        "VARCHAR",
        null_handling="special",
    )
    for path in dialect.FUNCTIONS:
        if path.stem != "geography":
            connection.execute(dialect.MACRO.sub(r"CREATE MACRO bq.main.\1", path.read_text()))
    for name, definition in FUNCTIONS.items():
        connection.execute(f"CREATE OR REPLACE MACRO bq.main.{name}{definition}")
    attach(connection, settings.default_project_id)
    return connection


def execute(*args: Any, **kwargs: Any) -> tuple[Any, Any, Any]:
    """dbt counts the rows of the table that CREATE TABLE AS reports as its destination."""
    statistics, children, destination = emulated_execute(*args, **kwargs)
    if statistics.statementType == "CREATE_TABLE_AS_SELECT":
        destination = statistics.ddlTargetTable
    elif destination and destination.datasetId == tables.RESULTS:
        keep_few_results(tables.name(*tables.reference(destination)))
    return statistics, children, destination


def keep_few_results(table: str) -> None:
    """Each result is a table, and each look-up lists all tables. dbt reads a result at once."""
    results.append(table)
    if len(results) > KEPT_RESULTS:
        database.execute(f"DROP TABLE IF EXISTS {results.popleft()}")


def save_job(job: Any) -> Any:
    """Keeps a job in memory, which saves several statements for each of dbt's."""
    jobs[job.jobReference.projectId, job.jobReference.jobId] = job
    return job


def read_metadata(sql: str, parameters: list[str]) -> Any:
    """Reads what the emulator knows of a table once between changes."""
    with metadata_lock:
        if (key := (sql, *parameters)) not in known_metadata:
            known_metadata[key] = database.fetch(sql, parameters)
        return known_metadata[key]


def write_metadata(sql: str, parameters: list[str]) -> None:
    """Changes it, and forgets what was read."""
    with metadata_lock:
        known_metadata.clear()
        database.execute(sql, parameters)


def set_variable(interpreter: Any, statement: Any) -> None:
    """dbt's insert_overwrite script says SET (days) = (SELECT AS STRUCT ...)."""
    assignment = sqlglot.parse_one(statement.text, dialect=dialect.BigQueryDialect).find(exp.EQ)
    assignment.expression.this.set("kind", None)
    interpreter.assign(interpreter.variable(assignment.this.unnest().name), assignment.expression)


def merge_part(node: Any) -> str:
    """A MERGE prints its parts to parse them again, and cannot read SAFE before its own names."""
    return str(printed_merge_part(node)).replace("SAFE.bq.main.", "SAFE.")


def numerics(node: Any, _: Any) -> Any:
    """Dividing a NUMERIC gives a NUMERIC, and a BIGNUMERIC holds the tests' large values."""
    if isinstance(node, exp.DataType) and node.is_type("BIGDECIMAL"):
        return exp.DataType.build("DECIMAL(38, 12)")
    if not isinstance(node, exp.Div):
        return node
    # An average casts its dividend, and an expression guards its divisor.
    if not (isinstance(node.this, exp.Cast) or isinstance(node.expression, exp.Nullif)):
        return node
    operands = [exp.cast(operand, "VARCHAR") for operand in (node.this, node.expression)]
    return exp.cast(exp.func("_divide", *operands, exp.convert(9)), "DECIMAL(38, 9)")


def local_date(node: Any, _: Any) -> Any:
    """DATE(instant, zone) does not depend on the default zone."""
    if isinstance(node, exp.Date) and node.args.get("zone"):
        return dialect.macro("_date", node.this, node.args["zone"])
    return node


def ingestion_time(tree: Any, context: Any) -> Any:
    """The tests list _PARTITIONTIME as a column, to give it values of their own."""
    if isinstance(tree, exp.Create | exp.Insert) and not tree.find(exp.From):
        return tree
    return partitions.ingestion_time(tree, context)


database._connect, database._attach = connect, attach
database.projects = lambda: sorted(database._attached)
store.save, store.load = save_job, lambda project, job: jobs.get((project, job))
metadata.fetch, metadata.execute = read_metadata, write_metadata
emulated_execute, query.execute = query.execute, execute
printed_merge_part, merge._sql = merge._sql, merge_part
script.Interpreter.set = set_variable
rules.STATEMENT_RULES[rules.STATEMENT_RULES.index(partitions.ingestion_time)] = ingestion_time
rules.NODE_RULES[:0] = [numerics, local_date]
# sqlglot has decoded a literal's escapes already, and this rule would do so again.
rules.NODE_RULES.remove(strings.string_escapes)
for function in FUNCTIONS:
    dialect.BigQueryDialect.Parser.FUNCTIONS[function.upper()] = dialect._parser(function)
    dialect.BigQueryDialect.Parser.FUNCTION_PARSERS.pop(function.upper(), None)

if __name__ == "__main__":
    connect()
    serve(app)
