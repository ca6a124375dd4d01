models:
  - name: int_spans
    description: One row for each span, without resent copies, with its place in its trace and what it inherits.
    data_tests:
      - am_unique_key: {arguments: {columns: [trace_id, span_id]}}
  - name: int_trace_calls
    description: One row for each model or tool call of a trace. Nested spans of one call are merged.
    data_tests:
      - am_unique_key: {arguments: {columns: [node, kind]}}
  - name: int_twins
    description: One row for each new call that may have twins, with the most that they say and whether it gives way.
  - name: int_counted_calls
    description: One row for each new call, merged with its twins, with its price key.
  - name: int_holders
    description: One row for each new span that is a run, with its agent, its caller and its failure.
  - name: int_traced_runs
    description: One row for each run in the traces, with its calls.
    columns:
      - {name: run_id, data_tests: [unique]}
  - name: int_kept_traced_runs
    description: One row for each new or rejudged traced run that is neither filtered nor a duplicate.
