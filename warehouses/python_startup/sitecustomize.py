"""Saves the work that dbt and sqlfluff would repeat in the tests, and changes no result.

Python imports this file at start-up, because the tests put its folder on PYTHONPATH.
"""

import gc
import hashlib
import importlib.util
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


def recall(step: str, environment: Any, source: str, work: Callable[[], bytes]) -> bytes:
    """Does a step once for a source. Macros are the same in most projects, so theirs go on disk."""
    key = (step, type(environment), source)
    if key in remembered:
        return remembered[key]
    file = STORE / hashlib.sha256(ascii(key).encode()).hexdigest()
    if not DEFINES_A_MACRO.match(source):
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


def cache_templates(jinja_environment: Any) -> None:
    """Parses and compiles a text once for all of dbt's environments, which share a syntax."""
    parse, compile_ = jinja_environment.parse, jinja_environment.compile

    def is_dbts(environment: Any, source: Any, options: Any) -> bool:
        from_dbt = type(environment).__module__.startswith("dbt_common.")
        return from_dbt and isinstance(source, str) and not any(options)

    def cached_parse(self: Any, source: Any, *args: Any, **kwargs: Any) -> Any:
        if not is_dbts(self, source, (*args, kwargs)):
            return parse(self, source, *args, **kwargs)
        tree = recall(
            "parse", self, source, lambda: pickle.dumps(parse(self, source).set_environment(None))
        )
        return pickle.loads(tree).set_environment(self)

    def cached_compile(self: Any, source: Any, *args: Any, **kwargs: Any) -> Any:
        if not is_dbts(self, source, (*args, kwargs)):
            return compile_(self, source, *args, **kwargs)
        code = recall("compile", self, source, lambda: marshal.dumps(compile_(self, source)))
        return marshal.loads(code)

    jinja_environment.parse, jinja_environment.compile = cached_parse, cached_compile


# By default Python looks for garbage after every 700 new objects, and these programs make millions.
gc.set_threshold(200_000, 20, 20)
if importlib.util.find_spec("jinja2"):
    cache_templates(importlib.import_module("jinja2").Environment)
