"""Records what Jinja2, set up as dbt sets it up, makes of each line of templates.txt.

Run it with a Python that has Jinja2, such as that of any dbt environment.
"""

import json
from pathlib import Path

from jinja2.sandbox import SandboxedEnvironment


def fromjson(text: str, default: object = None) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return default


def main() -> None:
    here = Path(__file__).parent
    environment = SandboxedEnvironment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])
    lines = (here / "templates.txt").read_text(encoding="utf-8").splitlines()
    templates = [environment.from_string(line.replace("⏎", "\n")) for line in lines]
    texts = [template.render(tojson=json.dumps, fromjson=fromjson) for template in templates]
    (here / "jinja2.json").write_text(json.dumps(texts, indent=0) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
