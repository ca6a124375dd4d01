"""Rejected records with their original text, which only the warehouse holds."""

from typing import Any

from agentmart.home import STREAMS, Home
from agentmart.pipeline import held

COLUMNS = ["source", "file", "line", "reason", "loaded_at", "text"]


def rejects(home: Home, limit: int | None = None) -> list[tuple[Any, ...]]:
    """The latest `limit` rejections, oldest first."""
    texts = " union all ".join(
        f"select record_id, coalesce(payload, bytes::varchar) as text from raw.{stream} "
        "where record_id in (select record_id from latest)"
        for stream in STREAMS
    )
    with held(home.require()) as pipeline:
        pipeline.transform(core_only=False)
        return (
            pipeline.connection()
            .execute(
                f"with latest as (from rejected_records order by record_id desc limit ?) "
                f"select {', '.join(COLUMNS)} from latest join ({texts}) using (record_id) order by record_id",
                [limit],
            )
            .fetchall()
        )
