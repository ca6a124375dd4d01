models:
  - name: tool_performance_metrics
    description: One row for each window, tenant and tool. A call falls in the window of its run.
    config:
      access: public
      contract: {enforced: true}
    data_tests:
      - unique_key: {arguments: {columns: [window_start, tenant_id, tool_name]}}
      - same_total:
          name: tool_performance_metrics_count_every_call
          arguments:
            total: sum(total_calls)
            expected: sum(tool_call_count)
    columns:
      - name: window_start
        data_type: timestamp
        description: '{{ doc("window_start") }}'
      - name: window_end
        data_type: timestamp
        description: '{{ doc("window_end") }}'
      - name: tenant_id
        data_type: string
        description: '{{ doc("tenant_id") }}'
      - name: tool_name
        data_type: string
        description: '{{ doc("tool_name") }}'
      - name: total_calls
        data_type: bigint
        description: The number of tool calls.
      - name: failed_calls
        data_type: bigint
        description: Tool calls that failed.
      - name: success_rate
        data_type: double
        description: '{{ doc("success_rate") }}'
      - name: error_rate
        data_type: double
        description: '{{ doc("error_rate") }}'
      - name: avg_latency_ms
        data_type: double
        description: '{{ doc("avg_latency_ms") }}'
      - name: p50_latency_ms
        data_type: double
        description: '{{ doc("p50_latency_ms") }}'
      - name: p95_latency_ms
        data_type: double
        description: '{{ doc("p95_latency_ms") }}'
      - name: p99_latency_ms
        data_type: double
        description: '{{ doc("p99_latency_ms") }}'
      - name: allocated_cost_usd
        data_type: decimal(38, 12)
        description: '{{ doc("allocated_cost_usd") }}'
      - name: is_closed
        data_type: boolean
        description: '{{ doc("is_closed") }}'
