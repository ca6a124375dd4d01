"""Lands the inbox in Spark's raw tables, one of which lists the files that it has had. dbt does the rest."""

import hashlib
import json
import os
from collections.abc import Iterator

import jinja2
import yaml
from pyspark.errors import PySparkRuntimeError
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as f

from agentmart import seeds
from agentmart.errors import AgentmartError
from agentmart.home import STREAMS, Home
from agentmart.ingest import inbox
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
    (home.data / "spark").mkdir(mode=0o700, parents=True, exist_ok=True)
    builder = SparkSession.builder.enableHiveSupport()
    for name, value in outputs["spark"]["server_side_parameters"].items():
        builder = builder.config(name, jinja2.Template(str(value)).render(env_var=environment.get))
    try:
        return builder.getOrCreate()
    except PySparkRuntimeError as error:
        raise AgentmartError(
            f"Spark did not start: {error} Spark 4.1 needs Java 17 or 21, which JAVA_HOME can point to."
        ) from None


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

    return _land_files(spark, home, form)


def _land_files(spark: SparkSession, home: Home, form: str) -> int:
    """The batch counts once the properties say so. Until then dbt refuses to run, and the next call starts it again."""
    properties = _properties(spark, "raw.retention")
    last_batch, last_record = (int(properties.get(name, 0)) for name in ("last_batch", "last_record"))
    if not spark.catalog.tableExists("raw.files"):
        names = " union ".join(f"select file, cast(null as bigint) as size, batch_id from raw.{s}" for s in STREAMS)
        spark.sql(f"create table raw.files using {form} partitioned by (batch_id) as {names}")
    landed = dict(spark.table("raw.files").where(f"batch_id <= {last_batch}").select("file", "size").collect())
    sizes = dict(_files(home))
    if changed := sorted(name for name, size in sizes.items() if landed.get(name) not in (None, size)):
        raise AgentmartError(
            f"{changed[0]} has changed since it was landed, and Spark takes only finished files. "
            "Move it out of the inbox, and put its new records in a file of their own."
        )
    new = [[name, str(size)] for name, size in sizes.items() if name not in landed]
    if not new and properties.get("is_landing") != "true":
        return 0
    batch = last_batch + 1
    spark.sql("alter table raw.retention set tblproperties (is_landing = 'true')")
    for table in (*STREAMS, "files") if properties.get("is_landing") == "true" else ():
        spark.sql(
            f"delete from raw.{table} where batch_id = {batch}"
            if form == "iceberg"
            else f"alter table raw.{table} drop if exists partition (batch_id = {batch})"
        )
    count = _append(spark, _read(spark, home, [name for name, _ in new]), batch, last_record) if new else 0
    listed = _cells(spark, json.dumps(new)).selectExpr("cells[0]", "cast(cells[1] as bigint)", f"{batch}L")
    listed.write.insertInto("raw.files")
    done = f"last_batch = '{batch}', last_record = '{last_record + count}', is_landing = 'false'"
    spark.sql(f"alter table raw.retention set tblproperties ({done})")
    return count


def _files(home: Home) -> Iterator[tuple[str, int]]:
    """Each one's name and size."""
    for stream, path, stat in inbox.scan(home):
        if isinstance(stat, OSError):
            raise stat
        if os.path.basename(path).startswith("_") and stat.st_size:
            raise AgentmartError(f"Spark cannot read {home.name_of(path)}, whose name starts with _. Rename it.")
        if stream and stat.st_size:
            yield home.name_of(path), stat.st_size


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


def _read(spark: SparkSession, home: Home, names: list[str]) -> DataFrame:
    path = f.url_decode(f.replace("_metadata.file_path", f.lit("+"), f.lit("%2B")))
    name = f.concat(f.lit("inbox/"), f.substring_index(path, f"{home.inbox}/", -1))
    lines = spark.read.option("__globPaths__", "false").text([str(home.root / name) for name in names])
    return lines.select(name.alias("file"), f.col("_metadata.file_block_start").alias("block"), "value")


def _append(spark: SparkSession, lines: DataFrame, batch_id: int, last_record: int) -> int:
    in_file = Window.partitionBy("file").orderBy("block", "place")
    records = (
        lines.withColumn("place", f.monotonically_increasing_id())
        .withColumn("line", f.row_number().over(in_file).cast("bigint"))
        .where(f.col("value").rlike(r"\S"))
        .withColumn("number", f.row_number().over(in_file))
        .persist()
    )
    sizes = records.groupBy("file").count()
    earlier = f.sum("count").over(Window.orderBy("file")) - f.col("count")
    problem = f.when(f.octet_length("value") > MAX_RECORD, "the record is over 64 MiB").when(
        ~f.is_valid_utf8("value"), "the record is not UTF-8 text; save the file as UTF-8"
    )
    numbered = records.join(f.broadcast(sizes.withColumn("earlier", earlier)), "file")
    for stream in STREAMS:
        numbered.where(f.col("file").startswith(f"inbox/{stream}/")).select(
            (last_record + f.col("earlier") + f.col("number")).alias("record_id"),
            f.current_timestamp(),
            "file",
            "line",
            f.when(problem.isNull(), f.col("value")),
            problem,
            f.when(problem.isNotNull(), f.col("value").cast("binary")),
            f.lit(batch_id).cast("bigint"),
        ).write.insertInto(f"raw.{stream}")
    count: int = records.count()
    records.unpersist()
    return count


def _properties(spark: SparkSession, table: str) -> dict[str, str]:
    return {row[0]: row[1] for row in spark.sql(f"show tblproperties {table}").collect()}
