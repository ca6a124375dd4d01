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
      - name: kept_records
        description: One row for each record whose content was pruned, as stg_records had it.
      - name: kept_spans
        description: One row for each span whose content was pruned, as stg_otlp_spans had it.
      - name: retention
        description: One row for each prune, with its cutoff in UTC.
      - name: price_changes
        description: One row for each time that a price was edited, with the batch, of no records, that stands for it.
      - name: list_sellers
        description: One row for each LIKE pattern by which a producer's word names a seller. The lowest rank wins.
      - name: list_names
        description: >
          One row for each pattern of the names under which a seller lists an entry. `stem` is text that they all contain,
          `edition` rises with each merged version of the catalogue, and `usual_price` tells entries' prices apart.
      - name: list_prices
        description: One row for each entry, service tier, period, time of day in UTC and length of input.
