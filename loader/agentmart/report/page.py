"""Writes the page: its markup, style, script, charting library and figures, all in one file."""

import json
from importlib import resources
from pathlib import Path

from agentmart.home import Home
from agentmart.publish import marts
from agentmart.report.figures import Figures


def write(
    home: Home, output: Path, since: str | None = None, until: str | None = None, tenant: str | None = None
) -> None:
    with marts.snapshot(home) as con:
        figures = Figures(con, since, until, tenant).gather()
    here = resources.files("agentmart.report")
    # With no `<` in it, no name can end the script element.
    data = json.dumps(figures, default=float, separators=(",", ":")).replace("<", "\\u003c")
    library = (resources.files("plotly") / "package_data/plotly.min.js").read_text("utf-8")
    markup, style, script = ((here / name).read_text("utf-8") for name in ("page.html", "page.css", "page.js"))
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(markup.format(style=style, data=data, library=library, script=script), "utf-8")
