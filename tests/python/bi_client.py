"""A BI tool under stress: one held connection, four busy threads and an idle transaction. Prints what it saw.

The feed's records are numbered from 0, so any whole cycle of n records has a known sum.
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import duckdb

SHORT = "select count(*), coalesce(sum(input_tokens), 0) from agent_runs"
WINDOWS = "select coalesce(sum(total_traces), 0), coalesce(sum(total_tokens), 0) from agent_performance_metrics"
SLOW = """
select count(*), coalesce(sum(input_tokens), 0) from agent_runs
where (select max(md5(range::varchar)) from range(3000000)) > ''
"""


def main(path, seconds):
    connection = duckdb.connect(path, read_only=True)
    idle = connection.cursor()
    idle.execute("begin")
    idle.execute(SHORT).fetchall()
    deadline = time.monotonic() + seconds

    def read(sql):
        cursor, counts = connection.cursor(), []
        while time.monotonic() < deadline:
            count, total = cursor.execute(sql).fetchall()[0]
            assert total == count * (count - 1) // 2, (sql, count, total)
            assert count >= max(counts[-1:], default=0)
            counts.append(count)
        return counts

    with ThreadPoolExecutor(4) as pool:
        seen = list(pool.map(read, [SHORT, SHORT, WINDOWS, SLOW]))
    print(json.dumps({"version": duckdb.__version__, "queries": sum(map(len, seen)), "states": len(set(seen[0]))}))


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
