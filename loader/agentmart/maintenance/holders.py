"""Finds the files outside data/ that still hold removed records: in the inbox, the archive or elsewhere."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing, suppress

from agentmart.home import STREAMS, Home
from agentmart.ingest import inbox
from agentmart.ingest.marks import Opening
from agentmart.ingest.source import Source, UnreadableFileError
from agentmart.storage.sql import Connection

_DOOMED = " union all ".join(
    f"select content_id from {table} where record_id in (from doomed)"
    for table in (*(f"raw.{stream}" for stream in STREAMS), "state.unstored")
)
_CONTENTS = f"""
with gone as (select content_id, record_id from state.unstored where list_contains($fates, fate))
{_DOOMED}
union select content_id from gone
union select shared.content_id from gone join (from state.unstored where fate = 'shared') as shared using (record_id)
"""


def of(con: Connection, home: Home, also_fates: Sequence[str] = ()) -> list[str]:
    """For the records in `doomed`, and for those that were removed earlier with any of these fates."""
    con.execute(f"create or replace temp table holding as {_CONTENTS}", {"fates": list(also_fates)})
    present = con.execute("select name from state.files where not is_empty and content_id in (from holding)").fetchall()
    names = {name for (name,) in present if os.path.lexists(home.root / name)}
    return sorted(names | _archived(con, home) if home.archive.exists() else names)


def _archived(con: Connection, home: Home) -> set[str]:
    """An archived file has its inbox name, with a number if that was taken. Where several had it, their starts tell."""
    heads: dict[str, list[str | None]] = defaultdict(list)  # Of what each name has held. None if that is untouched.
    for name, head in con.execute(
        "select held.name, if(content_id in (from holding), head, null) as found from state.contents join "
        "(select name, content_id from state.departures union select name, content_id from state.files) as held "
        "using (content_id) qualify count(found) over (partition by held.name) > 0"
    ).fetchall():
        heads[name].append(head)
    found = set()
    for _, path, _ in inbox.walk("", str(home.archive)):
        name = home.name_of(path)
        was = f"inbox/{name.removeprefix('archive/')}"
        candidates = heads.get(was, []) + heads.get(re.sub(r"\.\d+$", "", was), [])
        if candidates and (all(candidates) or _head(home, path) in (*filter(None, candidates), None)):
            found.add(name)
    return found


def _head(home: Home, path: str) -> str | None:
    with suppress(OSError, UnreadableFileError), closing(Source(path, home.private)) as source:
        return opening.head if (opening := Opening.of(source)) else None
    return None
