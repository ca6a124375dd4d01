"""Writes the page: its markup, style, script, charting library and figures, all in one file."""

import json
from importlib import resources
from pathlib import Path

from agentmart.home import Home
from agentmart.publish import marts
from agentmart.report.figures import gather

_SCRIPTS = ("text.js", "charts.js", "spend.js", "incidents.js", "page.js")


def write(
    home: Home, output: Path, since: str | None = None, until: str | None = None, labels: dict[str, str] | None = None
) -> None:
    """With `labels`, of tenant_id or of dimensions, the page holds only the runs that have those values."""
    with marts.snapshot(home) as con:
        figures = gather(con, since, until, labels or {})
    here = resources.files("agentmart.report") / "assets"
    # With no `<` in it, no name can end the script element.
    data = json.dumps(figures, default=float, separators=(",", ":")).replace("<", "\\u003c")
    library = (resources.files("plotly") / "package_data/plotly.min.js").read_text("utf-8")
    markup, style, *scripts = ((here / name).read_text("utf-8") for name in ("page.html", "page.css", *_SCRIPTS))
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(markup.format(style=style, data=data, library=library, script="\n".join(scripts)), "utf-8")
