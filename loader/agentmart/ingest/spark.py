"""Lands the inbox in Spark's raw tables, by Spark's own checkpointed file source. dbt does the rest."""

import hashlib
import json
import os
from functools import reduce

import jinja2
import yaml
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as f

from agentmart import seeds
from agentmart.errors import AgentmartError
from agentmart.home import STREAMS, Home
from agentmart.ingest.inbox import UNFINISHED
from agentmart.ingest.source import MAX_RECORD
from agentmart.prices import listing, tables
from agentmart.transform import scaffold

_RAW = "record_id bigint, loaded_at timestamp, file string, line bigint, payload string, problem string, bytes binary"


def session(home: Home) -> SparkSession:
    """A session with the settings of the profile's `spark` target, so that dbt finds the same tables."""
    outputs = yaml.safe_load((home.require().root / "profiles.yml").read_text())["agentmart"]["outputs"]
    if "spark" not in outputs:
        raise AgentmartError(f"{home.root / 'profiles.yml'} has no target named spark.")
    environment = {**os.environ, "AGENTMART_HOME": str(home.root)}
    builder = SparkSession.builder.enableHiveSupport()
    for name, value in outputs["spark"]["server_side_parameters"].items():
        builder = builder.config(name, jinja2.Template(str(value)).render(env_var=environment.get))
    return builder.getOrCreate()


def land(home: Home) -> int:
    """Appends the files that Spark has not seen, as one batch, and lands the seeds. Returns the records added."""
    scaffold.refresh(home.require())
    checked, catalogue = {name: seeds.read(home, name) for name in seeds.SHAPES}, listing.read(home)
    scaffold.create_inbox(home)
    spark = session(home)
    form = spark.conf.get("spark.sql.sources.default")
    spark.sql("create schema if not exists raw")
    spark.sql(f"create table if not exists raw.retention (cutoff timestamp) using {form}")
    for stream in STREAMS:
        spark.sql(
            f"create table if not exists raw.{stream} ({_RAW}, batch_id bigint) using {form} partitioned by (batch_id)"
        )
    spark.sql(f"create table if not exists raw.price_changes (batch_id bigint, loaded_at timestamp) using {form}")
    if _properties(spark, "raw.price_changes").get("catalogue") != catalogue.fingerprint:
        for name, rows in catalogue.tables().items():
            table = _cells(spark, rows).selectExpr(*tables.cast_cells(name, first=0))
            table.write.saveAsTable(f"raw.{name}", mode="overwrite")
        spark.sql(f"alter table raw.price_changes set tblproperties (catalogue = '{catalogue.fingerprint}')")
    for name, seed in checked.items():
        # Here any change of price rebuilds what follows it.
        _land_seed(spark, name, seed, seed.fingerprint + catalogue.fingerprint * (name == "dim_models"))

    before = _progress(spark)[1]
    lines = reduce(DataFrame.union, (_read(spark, home, stream) for stream in STREAMS))
    query = lines.writeStream.foreachBatch(lambda batch, epoch: _append(spark, batch, epoch + 1))
    query = query.option("checkpointLocation", spark.conf.get("spark.agentmart.checkpoint"))
    query.trigger(availableNow=True).start().awaitTermination()
    return _progress(spark)[1] - before


def _land_seed(spark: SparkSession, name: str, seed: seeds.Seed, fingerprint: str) -> None:
    """dbt's seed takes these checked rows, after comparing `file` with its own checksum of the CSV file."""
    file = hashlib.sha256(seed.text.strip().encode()).hexdigest()
    table = f"raw.seed_{name}"
    if not spark.catalog.tableExists(table) or _properties(spark, table).get("fingerprint") != fingerprint:
        cells = _cells(spark, json.dumps([list(row.values()) for row in seed.rows]))
        columns = (f.col("cells")[place].alias(column) for place, column in enumerate(seed.columns))
        cells.select(*columns).write.saveAsTable(table, mode="overwrite")
    spark.sql(f"alter table {table} set tblproperties (fingerprint = '{fingerprint}', file = '{file}')")


def _cells(spark: SparkSession, rows: str) -> DataFrame:
    """One row, a list of text, for each array in a JSON array."""
    return spark.range(1).select(f.explode(f.from_json(f.lit(rows), "array<array<string>>")).alias("cells"))


def _read(spark: SparkSession, home: Home, stream: str) -> DataFrame:
    # Spark would otherwise skip, without a word, files that are a week older than the newest.
    options = {"recursiveFileLookup": "true", "maxFileAge": "36500d"}
    path = f.url_decode(f.replace("_metadata.file_path", f.lit("+"), f.lit("%2B")))
    return (
        spark.readStream.options(**options)
        .text(str(home.inbox / stream))
        .select(
            f.lit(STREAMS.index(stream)).alias("stream"),
            f.concat(f.lit("inbox/"), f.substring_index(path, f"{home.inbox}/", -1)).alias("file"),
            f.col("_metadata.file_block_start").alias("block"),
            "value",
        )
        .where(~reduce(lambda a, b: a | b, (f.lower("file").endswith(suffix) for suffix in UNFINISHED)))
    )


def _append(spark: SparkSession, lines: DataFrame, batch_id: int) -> None:
    """Spark repeats a batch that it did not see finish, so this overwrites its partitions and moves on last."""
    last_batch, last_record = _progress(spark)
    if batch_id <= last_batch:
        return
    in_file = Window.partitionBy("stream", "file").orderBy("block", "place")
    records = (
        lines.withColumn("place", f.monotonically_increasing_id())
        .withColumn("line", f.row_number().over(in_file).cast("bigint"))
        .where(f.col("value").rlike(r"\S"))
        .withColumn("number", f.row_number().over(in_file))
        .persist()
    )
    sizes = records.groupBy("stream", "file").count()
    earlier = f.sum("count").over(Window.orderBy("stream", "file")) - f.col("count")
    problem = f.when(f.octet_length("value") > MAX_RECORD, "the record is over 64 MiB").when(
        ~f.is_valid_utf8("value"), "the record is not UTF-8 text; save the file as UTF-8"
    )
    numbered = records.join(f.broadcast(sizes.withColumn("earlier", earlier)), ["stream", "file"])
    for place, stream in enumerate(STREAMS):
        numbered.where(f.col("stream") == place).select(
            (last_record + f.col("earlier") + f.col("number")).alias("record_id"),
            f.current_timestamp(),
            "file",
            "line",
            f.when(problem.isNull(), f.col("value")),
            problem,
            f.when(problem.isNotNull(), f.col("value").cast("binary")),
            f.lit(batch_id),
        ).write.insertInto(f"raw.{stream}", overwrite=True)
    done = f"last_batch = '{batch_id}', last_record = '{last_record + records.count()}'"
    records.unpersist()
    spark.sql(f"alter table raw.retention set tblproperties ({done})")


def _properties(spark: SparkSession, table: str) -> dict[str, str]:
    return {row[0]: row[1] for row in spark.sql(f"show tblproperties {table}").collect()}


def _progress(spark: SparkSession) -> tuple[int, int]:
    properties = _properties(spark, "raw.retention")
    return int(properties.get("last_batch", 0)), int(properties.get("last_record", 0))
