"""Commands for the optional extras: kafka and spark-land."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from agentmart.cli.app import main, on_first_signal, with_home
from agentmart.cli.output import say
from agentmart.errors import AgentmartError
from agentmart.home import STREAMS, Home
from agentmart.text import plural


@contextmanager
def _extra(name: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise AgentmartError(
            f"{error.name} is missing. In agentmart's checkout, run: pip install '.[{name}]'"
        ) from None


@main.command()
@click.option("--brokers", required=True, metavar="HOST:PORT,...")
@click.option("--topic", required=True)
@click.option("--group", required=True, help="The consumer group.")
@click.option("--stream", required=True, type=click.Choice(STREAMS), help="What the messages are.")
@click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A file of client settings, such as TLS and SASL, as name=value lines.",
)
@click.option(
    "--flush-seconds", type=click.FloatRange(0), default=0.5, show_default=True, help="The time between files."
)
@with_home
def kafka(home: Home, config: Path | None, **subscription: Any) -> None:
    """Consume a Kafka topic into the inbox, each message once. Run `watch` beside it.

    \b
    Example:
      agentmart kafka --brokers kafka:9092 --topic traces --group mart --stream agent_traces
    """
    with _extra("kafka"):
        from agentmart.kafka.consumer import Subscription, consume
    from agentmart.kafka.settings import Settings

    signalled: list[bool] = []
    on_first_signal(lambda: signalled.append(True))
    consume(
        home, Subscription(**subscription), Settings.read(config) if config else Settings(), lambda: bool(signalled)
    )


@main.command("spark-land")
@with_home
def spark_land(home: Home) -> None:
    """Land new inbox files and the seeds in Spark, for `dbt build --target spark`.

    \b
    Example:
      agentmart spark-land && dbt build --target spark
    """
    with _extra("spark"):
        from agentmart.ingest.spark import land

    say(f"Landed {plural(land(home), 'record')}. Now run `dbt build --target spark`.")
