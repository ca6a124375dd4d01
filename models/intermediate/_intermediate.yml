models:
  - name: int_duplicates
    description: One row for each copy of a record that does not stand. A conflict has as many tokens, and differs.
    columns:
      - {name: record_id, data_tests: [unique]}
  - name: int_cross_stream_duplicates
    description: One row for each run whose trace and agent another stream reported first.
    columns:
      - {name: run_id, data_tests: [unique]}
  - name: int_record_outcomes
    description: One row for each record of a new or changed batch, as exactly one of kept, filtered, duplicate and rejected.
  - name: int_priced_runs
    description: One row for each kept run, with its cost and its tool calls.
    columns:
      - {name: run_id, data_tests: [unique]}
  - name: int_windows
    description: One row for each window, with the last batch that changed its runs or closed it.
    config:
      contract: {enforced: true}
    columns:
      - {name: batch_id, data_type: bigint}
      - {name: window_start, data_type: timestamp, data_tests: [unique]}
      - {name: high_water, data_type: timestamp}
      - {name: is_closed, data_type: boolean}
  - name: int_record_ages
    description: One row for each raw record, with the time by which `agentmart prune` judges it.
  - name: int_run_changes
    description: One row for each run that a batch added or may have taken back, with the keys of the marts that it affects.
  - name: int_run_models
    description: One row for each run in a window that changed, and each model that it used.
  - name: int_window_usage
    description: >
      One row for each window, day, tenant, agent, model, reason for having no price, and dimension. The daily sums
      are made from these, so that a new run has only its own window read again.
    data_tests:
      - am_unique_key:
          arguments:
            columns: [window_start, event_date, tenant_id, agent_id, provider, model, unpriced_reason]
            dimension_prefix: ''
  - name: int_unpriced_days
    description: One row for each day and model with unpriced runs.
    data_tests:
      - am_unique_key: {arguments: {columns: [event_date, model]}}
  - name: int_changed_traces
    description: One row for each batch and each trace that it gave new spans or a fuller copy, or reported in a second stream.
    data_tests: &one_for_each_trace
      - am_unique_key: {arguments: {columns: [batch_id, trace_key]}}
  - name: int_affected_traces
    description: Those, and the traces that may hold twins of their calls. All their runs are worked out again.
    data_tests: *one_for_each_trace
  - name: int_changes
    description: >
      One row for each record or span that a later batch has judged again, with the last such batch, and one for each
      run that it has priced again. Every correction reaches the marts through this table: they drop what they hold under
      these keys, and take the new rows.
    data_tests:
      - am_unique_key: {arguments: {columns: [loaded_batch, run_id, window_start, session_id]}}
