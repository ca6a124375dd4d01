models:
  - name: model_performance_metrics
    description: One row for each window, tenant, provider and model. A run counts under each model that it used.
    config:
      access: public
      contract: {enforced: true}
    data_tests:
      - am_unique_key: {arguments: {columns: [window_start, tenant_id, provider, model]}}
      - am_same_total:
          name: model_performance_metrics_add_up_to_the_cost_of_the_runs
          arguments:
            total: sum(total_cost_usd)
            expected: sum(cost_usd)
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
      - name: provider
        data_type: string
        description: '{{ doc("am_provider") }}'
      - name: model
        data_type: string
        description: '{{ doc("am_model") }}'
      - name: success_rate
        data_type: double
        description: '{{ doc("am_success_rate") }}'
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
      - name: total_traces
        data_type: bigint
        description: '{{ doc("am_total_traces") }}'
      - name: total_tokens
        data_type: bigint
        description: '{{ doc("am_total_tokens") }}'
      - name: total_cost_usd
        data_type: decimal(38, 12)
        description: '{{ doc("am_total_cost_usd") }}'
      - name: error_rate
        data_type: double
        description: '{{ doc("am_error_rate") }}'
      - name: unpriced_traces
        data_type: bigint
        description: '{{ doc("am_unpriced_traces") }}'
      - name: is_closed
        data_type: boolean
        description: '{{ doc("am_is_closed") }}'
      - name: failed_traces
        data_type: bigint
        description: '{{ doc("am_failed_traces") }}'
