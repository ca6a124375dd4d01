"""Rejected records with their original text, which only the raw files hold."""

from typing import Any

from agentmart import queries
from agentmart.home import Home
from agentmart.pipeline import open_pipeline
from agentmart.transform import culprits


def rejects(home: Home, limit: int | None = None, retry: bool = False) -> list[tuple[Any, ...]]:
    """The latest `limit` rejections, oldest first, as `queries.REJECT_COLUMNS`.

    With `retry`, the records that were set aside are first given to the models again.
    """
    with open_pipeline(home.require()) as pipeline:
        pipeline.build()
        if retry and pipeline.plan and culprits.release(pipeline.connection(), pipeline.plan):
            pipeline.close()
            pipeline.update()
        pipeline.transform(core_only=False)
        return queries.rejected_texts(pipeline.connection(), limit)
