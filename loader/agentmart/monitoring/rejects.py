"""Rejected records with their original text, which only the warehouse holds."""

from typing import Any

from agentmart import queries
from agentmart.home import Home
from agentmart.pipeline import open_pipeline


def rejects(home: Home, limit: int | None = None) -> list[tuple[Any, ...]]:
    """The latest `limit` rejections, oldest first, as `queries.REJECT_COLUMNS`."""
    with open_pipeline(home.require()) as pipeline:
        pipeline.transform(core_only=False)
        return queries.rejected_texts(pipeline.connection(), limit)
