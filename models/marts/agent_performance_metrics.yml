models:
  - name: agent_performance_metrics
    description: One row for each tumbling window, tenant and agent.
    config:
      access: public
      contract: {enforced: true}
    data_tests:
      - unique_key: {arguments: {columns: [window_start, tenant_id, agent_id]}}
      - same_total:
          name: agent_performance_metrics_count_every_run
          arguments:
            total: sum(total_traces)
            expected: count(*)
      - same_total:
          name: agent_performance_metrics_add_up_to_the_cost_of_the_runs
          arguments:
            total: sum(total_cost_usd)
            expected: sum(cost_usd)
    columns:
      - name: window_start
        data_type: timestamp
        description: '{{ doc("window_start") }}'
      - name: window_end
        data_type: timestamp
        description: The end of the window, in UTC, excluded.
      - name: tenant_id
        data_type: string
        description: '{{ doc("tenant_id") }}'
      - name: agent_id
        data_type: string
        description: '{{ doc("agent_id") }}'
      - name: agent_name
        data_type: string
        description: The name in agent_definitions.csv, else the id.
      - name: success_rate
        data_type: double
        description: The share that succeeded, from 0 to 1.
      - name: avg_latency_ms
        data_type: double
        description: The mean of the known latencies.
      - name: p50_latency_ms
        data_type: double
        description: The median of the known latencies, exact and interpolated.
      - name: p95_latency_ms
        data_type: double
        description: The 95th percentile of the known latencies, exact and interpolated.
      - name: p99_latency_ms
        data_type: double
        description: The 99th percentile of the known latencies, exact and interpolated.
      - name: total_traces
        data_type: bigint
        description: The number of runs.
      - name: total_tokens
        data_type: bigint
        description: Input plus output tokens. A missing count adds 0.
      - name: total_cost_usd
        data_type: decimal(38, 12)
        description: The sum of the known costs. Null if none is known.
      - name: error_rate
        data_type: double
        description: The share that did not succeed, from 0 to 1.
      - name: unpriced_traces
        data_type: bigint
        description: Runs whose cost is unknown or incomplete.
      - name: is_closed
        data_type: boolean
        description: Whether the watermark has reached window_end. A late record still corrects a closed window.
      - name: failed_traces
        data_type: bigint
        description: Runs that did not succeed.
