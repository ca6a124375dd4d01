"""The tables that the loader owns, and how those of earlier storage formats become them."""

from collections.abc import Callable
from itertools import chain, groupby, islice

from agentmart.home import STREAMS, Home
from agentmart.prices import tables
from agentmart.storage import privacy, raw
from agentmart.storage.sql import Connection

# Until format 3, a long record was followed by spacer rows, with line 0.
_RAW_TABLE = """
create table stored.{stream} (
    batch_id bigint, record_id bigint, loaded_at timestamp, content_id bigint, file varchar, line bigint,
    payload varchar, problem varchar, bytes blob
);
create view raw.{stream} as from stored.{stream} where line > 0;
"""

_FORMAT_1 = """
create schema stored;
create schema raw;
create table raw.retention (cutoff timestamp not null);

create schema state;
create table state.format as select 1 as version;
create table state.streams (stream varchar, batch_id bigint, record_id bigint);
create table state.contents (
    content_id bigint, stream varchar, name varchar, head varchar, is_document boolean,
    position bigint, newlines bigint, checksum bigint, tail_checksum bigint
);
create table state.files (
    stream varchar, name varchar, inode ubigint, size bigint, mtime_ns bigint, ctime_ns bigint,
    content_id bigint, unread bigint, problem varchar
);
create table state.models (name varchar, fingerprint varchar, build varchar, batch_id bigint, statements varchar);
create table state.user_models (name varchar, build varchar, batch_id bigint, problem varchar);
create table state.plan (plan varchar);

-- The last good copy of each of the user's published models.
create schema held;
"""

_FORMAT_2 = """
alter table state.contents add column objects bigint default 0;
alter table state.contents add column last_checksum bigint default 0;
alter table state.contents add column sources bigint[] default [];
alter table state.files add column is_empty boolean default false;
alter table state.files add column is_unsure boolean default false;
create table state.marks (mark bigint, content_id bigint, is_banner boolean);
create table state.unstored (content_id bigint, record_id bigint, digest bigint, fate varchar);
create table state.loose (content_id bigint);
-- Each time that a name stopped holding a content.
create table state.departures (name varchar, content_id bigint, left_at bigint);
-- Has a row from a removal of records until they are gone from the marts and the disk.
create table state.removals (what varchar);
create table if not exists state.failed_tests (id varchar, name varchar);

create table raw.price_changes (batch_id bigint, loaded_at timestamp, catalogue varchar);
insert into state.streams values ('price_changes', 0, 0);
"""

_FORMAT_3 = """
create table state.raw_folder (path varchar);
create table state.raw_files (
    stream varchar, name varchar, last_batch bigint, first_record bigint, last_record bigint, size bigint
);
create table state.batches (batch_id bigint, loaded_at timestamp);
create table state.set_aside (record_id bigint, reason varchar);
-- Counts the times that the models were emptied, which makes every published file obsolete.
create table state.epoch as select 0::bigint as number;
-- Has a row while a model may have copied prompts or the text of errors into this file.
create table state.content_copies (is_possible boolean);
-- The user's models that kept their rows through an erasure, and so are not published.
create table state.withdrawn (name varchar);
"""

# Pruning adds the other columns of their staging model.
_KEPT_TABLE = """
create table stored.{name} (batch_id bigint, record_id bigint, source varchar, span_place bigint);
create view raw.{name} as from stored.{name}
"""


def _to_format_1(con: Connection, home: Home) -> None:
    con.execute(_FORMAT_1 + "".join(_RAW_TABLE.format(stream=stream) for stream in STREAMS))
    con.execute("insert into state.streams select unnest(?), 0, 0", [list(STREAMS)])


def _to_format_2(con: Connection, home: Home) -> None:
    con.execute(_FORMAT_2 + "".join(f"create table raw.{name} ({tables.definition(name)});" for name in tables.TABLES))
    for stream in STREAMS:
        con.execute(
            f"insert into state.departures select file, content_id, max(record_id) from raw.{stream} group by all"
        )
        if con.execute("from state.contents where stream = ? limit 1", [stream]).fetchall():
            _mark_contents(con, stream)


def _to_format_3(con: Connection, home: Home) -> None:
    """Moves the raw records out to files. The next load copies the warehouse, which leaves their blocks behind."""
    con.execute(_FORMAT_3 + ";".join(_KEPT_TABLE.format(name=name) for name in raw.KEPT))
    raw.create(con, home.raw)
    for stream in STREAMS:
        con.execute(f"insert into state.batches select distinct batch_id, loaded_at from raw.{stream}")
        con.execute(
            f"insert into state.set_aside select record_id, problem from raw.{stream} "
            "where payload is not null and problem is not null"
        )
        if con.execute(f"from raw.{stream} limit 1").fetchall():
            _move_records(con, home, stream)
        con.execute(f"drop view raw.{stream}; drop table stored.{stream}")
    if con.execute("from state.contents limit 1").fetchall():
        con.execute("insert into state.removals values ('moved')")
    con.execute("insert into state.batches select batch_id, loaded_at from raw.price_changes")
    raw.define(con, home.raw)
    privacy.close_folders(home)


def _move_records(con: Connection, home: Home, stream: str) -> None:
    import pyarrow as pa
    from pyarrow import compute

    rows = con.sql(
        "select batch_id, record_id, loaded_at, content_id, file, line, "
        "coalesce(problem like '%64 MiB%', false)::bigint as is_oversized, "
        f"coalesce(encode(payload), bytes) as record from stored.{stream}"
    ).to_arrow_reader(8192)  # With the spacers, that is about a row group's bytes.
    groups = (pa.table(some).filter(compute.field("line") > 0) for some in rows)
    files = [raw.write(home.raw, stream, chain([first], islice(groups, 63))) for first in groups]
    with con.appender("state.raw_files") as table:
        table.append_rows([tuple(file) for file in files if file])


def _mark_contents(con: Connection, stream: str) -> None:
    """Leaves the marks of each content, which format 1 did without. Spans have ids, and need only the ends."""
    from agentmart.ingest import marks  # It imports NumPy, which opening a warehouse seldom needs.

    objects = f"""
        from (
            select content_id, record_id, count(*) over (partition by content_id) as objects,
                row_number() over in_order - 1 as place,
                sum({0 if stream == "otlp" else "strlen(payload) + 1"}) over in_order // {marks.STRIDE} as stride
            from raw.{stream} where payload like '%{{%}}%' and file not like '%.kafka'
            window in_order as (partition by content_id order by record_id)
        )
        window in_order as (partition by content_id order by record_id)
        qualify place <= {marks.BANNER} or place >= objects - 2
            or lag(stride) over in_order <> lead(stride) over in_order
    """
    con.execute(f"create temp table chosen as {objects}")
    con.execute(
        f"select chosen.content_id, objects, place, encode(payload) from raw.{stream} join chosen using (record_id) "
        "order by chosen.content_id, place"
    )
    left, ends = [], []
    rows = (row for some in iter(lambda: con.fetchmany(256), []) for row in some)
    for (content, count), records in groupby(rows, lambda row: row[:2]):
        checksums = {place: marks.checksum(record) for _, _, place, record in records}
        ends.append((content, count, checksums[count - 1]))
        for place in checksums.keys() & {place + 1 for place in checksums}:
            pair = marks.of_pairs(stream, [checksums[place - 1], checksums[place]])
            left += [(mark, content, place < min(marks.BANNER, count - 1)) for mark in pair]
    # A file of messages is known by its name. A prune may have taken a content's first records, but not its head.
    by_head = con.execute(
        "select head, content_id from state.contents where stream = ? "
        "and (name like '%.kafka' or exists (from raw.retention))",
        [stream],
    )
    left += [(marks.of_head(stream, head), content, False) for head, content in by_head.fetchall()]
    con.execute("create or replace temp table chosen (content_id bigint, objects bigint, last_checksum bigint)")
    for table, new_rows in (("state.marks", left), ("temp.main.chosen", ends)):
        with con.appender(table) as appender:
            appender.append_rows(new_rows)
    con.execute(
        "update state.contents set objects = chosen.objects, last_checksum = chosen.last_checksum "
        "from chosen where contents.content_id = chosen.content_id; drop table chosen"
    )


# A new warehouse takes every step, so the steps are tested wherever one is made.
STEPS: list[Callable[[Connection, Home], None]] = [_to_format_1, _to_format_2, _to_format_3]
