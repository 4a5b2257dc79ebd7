"""Saves the work that dbt and sqlfluff would repeat in the tests, and changes no result.

Python imports this file at start-up, because the tests put its folder on PYTHONPATH.
"""

import functools
import gc
import hashlib
import importlib.machinery
import marshal
import pickle
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

# Installing the environment again, perhaps with another version of dbt, empties this.
STORE = Path(sys.prefix) / "jinja-cache"
DEFINES_A_MACRO = re.compile(r"\s*\{%-?\s*(macro|materialization|test)\s")
remembered: dict[tuple[str, type, str], bytes] = {}


def recall(key: tuple[str, type, str], work: Callable[[], bytes], *, on_disk: bool) -> bytes:
    """Does some work once in a process, or once for all that use this environment."""
    if key in remembered:
        return remembered[key]
    file = STORE / hashlib.sha256(ascii(key).encode()).hexdigest()
    if not on_disk:
        remembered[key] = work()
    elif file.exists():
        remembered[key] = file.read_bytes()
    else:
        remembered[key] = work()
        STORE.mkdir(exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=STORE, delete=False) as unfinished:
            unfinished.write(remembered[key])
        Path(unfinished.name).replace(file)
    return remembered[key]


def cache_templates(module: Any) -> None:
    """Parses and compiles a text once for all of dbt's environments, which share a syntax."""
    parse, compile_ = module.Environment.parse, module.Environment.compile

    def once(step: str, environment: Any, source: str, work: Callable[[], bytes]) -> bytes:
        # Macros are the same in most projects.
        is_macro = bool(DEFINES_A_MACRO.match(source))
        return recall((step, type(environment), source), work, on_disk=is_macro)

    def is_dbts(environment: Any, source: Any, options: Any) -> bool:
        from_dbt = type(environment).__module__.startswith("dbt_common.")
        return from_dbt and isinstance(source, str) and not any(options)

    def cached_parse(self: Any, source: Any, *args: Any, **kwargs: Any) -> Any:
        if not is_dbts(self, source, (*args, kwargs)):
            return parse(self, source, *args, **kwargs)
        tree = once(
            "parse", self, source, lambda: pickle.dumps(parse(self, source).set_environment(None))
        )
        return pickle.loads(tree).set_environment(self)

    def cached_compile(self: Any, source: Any, *args: Any, **kwargs: Any) -> Any:
        if not is_dbts(self, source, (*args, kwargs)):
            return compile_(self, source, *args, **kwargs)
        code = once("compile", self, source, lambda: marshal.dumps(compile_(self, source)))
        return marshal.loads(code)

    module.Environment.parse, module.Environment.compile = cached_parse, cached_compile


def cache_schemas(module: Any) -> None:
    """Keeps the JSON schemas of dbt's classes, which each process would take seconds to derive."""
    derive = module.dbtClassMixin.json_schema.__func__

    def json_schema(cls: type) -> Any:
        stored = recall(("schema", cls, ""), lambda: pickle.dumps(derive(cls)), on_disk=True)
        return pickle.loads(stored)

    cached: Any = functools.cache(json_schema)
    module.dbtClassMixin.json_schema = classmethod(cached)


def keep_spark_session(module: Any) -> None:
    """dbt-spark would send every setting to Java again before each statement."""
    builder = module.SparkSession.Builder
    create, sessions = builder.getOrCreate, {}

    def get_or_create(self: Any) -> Any:
        if (options := ascii(self._options)) not in sessions:
            sessions[options] = create(self)
        return sessions[options]

    builder.getOrCreate = get_or_create


PATCHES = {
    "jinja2.environment": cache_templates,
    "dbt_common.dataclass_schema": cache_schemas,
    "pyspark.sql.session": keep_spark_session,
}


class PatchingFinder:
    """Patches a module when a program imports it, so that the others need not load it."""

    def find_spec(self, name: str, path: Any, _target: Any = None, /) -> Any:
        """Finds the module as Python would, and has its loader apply the patch."""
        spec: Any = (
            importlib.machinery.PathFinder.find_spec(name, path) if name in PATCHES else None
        )
        if spec:
            load = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (load(module), PATCHES[name](module))
        return spec


# By default Python looks for garbage after every 700 new objects, and these programs make millions.
gc.set_threshold(200_000, 20, 20)
sys.meta_path.insert(0, PatchingFinder())
