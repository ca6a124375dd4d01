models:
  - name: stg_records
    description: One row for each record of the agent_runs and agent_traces streams, typed, or with why it is rejected.
    columns:
      - {name: record_id, data_tests: [unique]}
  - name: stg_retention
    description: One row for each prune, with its cutoff.
  - name: stg_span_conventions
    description: One row for each place where an emitter keeps a field of a span. The lowest rank with a value wins.
    columns:
      - {name: rank, data_tests: [unique]}
  - name: stg_otlp_attributes
    description: One row for each new span, with the text that the conventions find for each field.
  - name: stg_otlp_spans
    description: One row for each span of the otlp stream, and one for each record that has none. It holds no prompts.
    data_tests:
      - am_unique_key: {arguments: {columns: [record_id, span_place]}}
  - name: stg_list_sellers
    description: One row for each pattern of a word that names a seller.
  - name: stg_list_names
    description: One row for each pattern of the names of a catalogue entry.
  - name: stg_list_prices
    description: One row for each list price.
  - name: stg_price_changes
    description: One row for each edit of a price.
