"""A BI tool under stress: one held connection, four busy threads and an idle transaction. Prints what it saw.

The feed's records are numbered from 0, so any whole cycle of n records has a known sum.
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import duckdb

RUNS = "(select count(*) as n, coalesce(sum(input_tokens), 0) from agent_runs)"
WINDOWS = "(select coalesce(sum(total_traces), 0), coalesce(sum(total_tokens), 0) from agent_performance_metrics)"
SLOW = f"from {RUNS} where (select max(md5(range::varchar)) from range(3000000)) > ''"
SELF_JOIN = f"from {WINDOWS}, (select coalesce(sum(total_traces), 0) from agent_performance_metrics)"
JOIN = f"from {WINDOWS}, (select count(*) from agent_runs)"


def main(path, seconds, joins):
    """Goes on for `seconds`, and until `joins` queries have read two marts, or one twice, and seen a publish."""
    connection = duckdb.connect(path, read_only=True)
    idle = connection.cursor()
    idle.execute("begin")
    idle.execute(f"from {RUNS}").fetchall()
    deadline, seen = time.monotonic() + seconds, {sql: [] for sql in (f"from {RUNS}", SLOW, SELF_JOIN, JOIN)}
    torn = []

    def needs_more(counts):
        awaits_publish = len(set(counts[:1] + counts[-1:])) < 2 and time.monotonic() < deadline + 60
        return awaits_publish or len(counts) < joins / 2

    def read(sql):
        cursor, counts, least = connection.cursor(), seen[sql], 0
        while time.monotonic() < deadline or (sql in (SELF_JOIN, JOIN) and needs_more(counts)):
            began = time.monotonic()
            count, total, *again = cursor.execute(sql).fetchall()[0]
            assert total == count * (count - 1) // 2, (sql, count, total)
            assert count >= least, (sql, count, least)
            # A query that stalls for a second before it reads may be ahead of the next, as docs/bi.md says.
            if sql == SLOW or time.monotonic() - began < 1:
                least = count
            counts.append(count)
            torn.extend(other for other in again if other != count)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(read, seen))
    counts = seen[SELF_JOIN] + seen[JOIN]
    print(
        json.dumps({"version": duckdb.__version__, "joins": len(counts), "states": len(set(counts)), "torn": len(torn)})
    )


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]), int(sys.argv[3]))
