models:
  - name: tool_performance_metrics
    description: One row for each window, tenant and tool. A call falls in the window of its run.
    config:
      access: public
      contract: {enforced: true}
    data_tests:
      - am_unique_key: {arguments: {columns: [window_start, tenant_id, tool_name]}}
      - am_same_total:
          name: tool_performance_metrics_count_every_call
          arguments:
            total: sum(total_calls)
            expected: sum(tool_call_count)
    columns:
      - name: window_start
        data_type: timestamp
        description: '{{ doc("am_window_start") }}'
      - name: window_end
        data_type: timestamp
        description: '{{ doc("am_window_end") }}'
      - name: tenant_id
        data_type: string
        description: '{{ doc("am_tenant_id") }}'
      - name: tool_name
        data_type: string
        description: '{{ doc("am_tool_name") }}'
      - name: total_calls
        data_type: bigint
        description: The number of tool calls.
      - name: failed_calls
        data_type: bigint
        description: Tool calls that failed.
      - name: success_rate
        data_type: double
        description: '{{ doc("am_success_rate") }}'
      - name: error_rate
        data_type: double
        description: '{{ doc("am_error_rate") }}'
      - name: avg_latency_ms
        data_type: double
        description: '{{ doc("am_avg_latency_ms") }}'
      - name: p50_latency_ms
        data_type: double
        description: '{{ doc("am_p50_latency_ms") }}'
      - name: p95_latency_ms
        data_type: double
        description: '{{ doc("am_p95_latency_ms") }}'
      - name: p99_latency_ms
        data_type: double
        description: '{{ doc("am_p99_latency_ms") }}'
      - name: allocated_cost_usd
        data_type: decimal(38, 12)
        description: '{{ doc("am_allocated_cost_usd") }}'
      - name: is_closed
        data_type: boolean
        description: '{{ doc("am_is_closed") }}'
