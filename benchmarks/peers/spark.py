"""Spark: `batch INBOX OUT PRICES` writes the three core tables as Parquet; `stream` keeps them up to date."""

import json
import sys
import time

from pyspark.sql import SparkSession
from pyspark.sql import functions as f

mode, inbox, out, prices_path = sys.argv[1:]
spark = (
    SparkSession.builder.master("local[2]")
    .config("spark.driver.memory", "6g")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.sql.shuffle.partitions", 2 if mode == "stream" else 4)
    .config("spark.sql.session.timeZone", "UTC")
    .config("spark.ui.enabled", False)
    .getOrCreate()
)
reader = spark.readStream if mode == "stream" else spark.read
prices = spark.read.csv(prices_path, "model string, provider string, p_in double, p_out double", header=True).cache()

records = reader.schema(
    "ts timestamp, agent string, tenant_id string, trace_id string, session_id string, model string, "
    "input_tokens long, output_tokens long, latency_ms long, status string, error_message string, "
    "tool_calls array<struct<name: string, ms: long>>"
).json(f"{inbox}/agent_runs")
events = reader.schema(
    "timestamp timestamp, agent_id string, tenant_id string, trace_id string, session_id string, action string, "
    "tokens_input long, tokens_output long, latency_ms long, cost_usd double, error_message string, "
    "tools_used array<string>"
).json(f"{inbox}/agent_traces")

runs = (
    records.where("status not in ('HEALTHCHECK', 'EVAL')")
    .join(f.broadcast(prices), "model", "left")
    .selectExpr(
        *("ts as event_ts", "tenant_id", "agent as agent_id", "trace_id", "session_id", "model", "provider", "status"),
        *("status = 'OK' and error_message is null as is_success", "latency_ms", "input_tokens", "output_tokens"),
        *("(input_tokens * p_in + output_tokens * p_out) / 1000 as cost_usd", "tool_calls"),
    )
    .union(
        events.where("action in ('completed', 'failed')").selectExpr(
            *("timestamp", "tenant_id", "agent_id", "trace_id", "session_id", "null", "null", "action"),
            *("action = 'completed' and error_message is null", "latency_ms", "tokens_input", "tokens_output"),
            *("cost_usd", "transform(tools_used, name -> struct(name, cast(null as long) as ms))"),
        )
    )
)


def tool_calls(runs):
    return runs.select("*", f.size("tool_calls").alias("n"), f.posexplode("tool_calls")).selectExpr(
        *("event_ts", "agent_id as agent", "trace_id", "model", "provider", "col.name as tool_name"),
        *("col.ms as tool_ms", "cost_usd as estimated_cost_usd", "tenant_id", "pos + 1 as tool_index"),
        "cost_usd / n as allocated_cost_usd",
    )


def windows(runs, percentile):
    return (
        runs.groupBy(f.window("event_ts", "5 minutes"), "tenant_id", "agent_id")
        .agg(
            f.avg(f.col("is_success").cast("int")).alias("success_rate"),
            f.avg("latency_ms").alias("avg_latency_ms"),
            percentile("latency_ms", [0.5, 0.95, 0.99]).alias("percentiles"),
            f.count("*").alias("total_traces"),
            f.sum(f.col("input_tokens") + f.col("output_tokens")).alias("total_tokens"),
            f.sum("cost_usd").alias("total_cost_usd"),
        )
        .withColumn("window_start", f.col("window.start"))
        .drop("window")
    )


if mode == "batch":
    runs.write.parquet(f"{out}/agent_runs")
    stored = spark.read.parquet(f"{out}/agent_runs")
    tool_calls(stored).write.parquet(f"{out}/agent_tool_calls")
    windows(stored, f.percentile).write.parquet(f"{out}/agent_performance_metrics")
else:
    # The best case for its freshness: only the windows, handed straight to the reader with no table in between.
    totals = {}

    def report(batch, _):
        totals.update({(r.window_start, r.tenant_id, r.agent_id): r.total_traces for r in batch.collect()})
        print(json.dumps([time.time(), sum(totals.values())]), flush=True)

    stream = windows(runs.withWatermark("event_ts", "30 seconds"), f.percentile_approx).writeStream
    stream.outputMode("update").option("checkpointLocation", out).foreachBatch(report).start().awaitTermination()
