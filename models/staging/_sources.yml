sources:
  - name: raw
    description: What the loader appends. Each record keeps its original text, its file and its line.
    tables:
      - name: agent_runs
        description: One row for each record in inbox/agent_runs/.
        config: &freshness
          # A stream that was never used is not stale.
          loaded_at_query: select coalesce(max(loaded_at), cast(now() as timestamp)) from {{ this }}
          freshness:
            warn_after: {count: 1, period: hour}
      - name: agent_traces
        description: One row for each record in inbox/agent_traces/.
        config: *freshness
      - name: otlp
        description: One row for each export request in inbox/otlp/, which may hold many spans.
        config: *freshness
      - name: retention
        description: One row for each prune, with its cutoff in UTC.
