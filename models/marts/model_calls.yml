models:
  - name: model_calls
    description: One row for each model call in the otlp stream, priced by its own model and tier.
    config:
      access: public
      contract: {enforced: true}
    data_tests:
      - am_unique_key: {arguments: {columns: [trace_id, span_id]}}
      - am_same_total:
          name: model_calls_add_up_to_the_cost_of_their_runs
          arguments:
            total: sum(cost_usd)
            expected: sum(case when source = 'otlp' then cost_usd end)
    columns:
      - name: event_ts
        data_type: timestamp
        description: When the call started, in UTC.
      - name: tenant_id
        data_type: string
        description: '{{ doc("am_tenant_id") }}'
      - name: agent_id
        data_type: string
        description: '{{ doc("am_agent_id") }}'
      - name: run_id
        data_type: bigint
        description: '{{ doc("am_run_id") }}'
      - name: trace_id
        data_type: string
        description: '{{ doc("am_trace_id") }}'
      - name: span_id
        data_type: string
        description: The span, in hex.
      - name: session_id
        data_type: string
        description: '{{ doc("am_session_id") }}'
      - name: model
        data_type: string
        description: '{{ doc("am_model") }}'
      - name: provider
        data_type: string
        description: '{{ doc("am_provider") }}'
      - name: is_error
        data_type: boolean
        description: '{{ doc("am_is_error") }}'
      - name: latency_ms
        data_type: bigint
        description: '{{ doc("am_latency_ms") }}'
      - name: input_tokens
        data_type: bigint
        description: '{{ doc("am_input_tokens") }}'
      - name: output_tokens
        data_type: bigint
        description: '{{ doc("am_output_tokens") }}'
      - name: cache_read_tokens
        data_type: bigint
        description: '{{ doc("am_cache_read_tokens") }}'
      - name: cache_write_tokens
        data_type: bigint
        description: '{{ doc("am_cache_write_tokens") }}'
      - name: cost_usd
        data_type: decimal(18, 12)
        description: '{{ doc("am_cost_usd") }}'
      - name: cache_savings_usd
        data_type: decimal(18, 12)
        description: '{{ doc("am_cache_savings_usd") }}'
      - name: priced_as
        data_type: string
        description: '{{ doc("am_priced_as") }}'
      - name: window_start
        data_type: timestamp
        description: The window of the call's run.
      - name: event_date
        data_type: date
        description: The day of the call's run, in the reporting time zone.
      - name: reasoning_tokens
        data_type: bigint
        description: '{{ doc("am_reasoning_tokens") }}'
      - name: unpriced_reason
        data_type: string
        description: '{{ doc("am_unpriced_reason") }}'
      - name: error_type
        data_type: string
        description: '{{ doc("am_error_type") }}'
      - name: service_tier
        data_type: string
        description: '{{ doc("am_service_tier") }}'
      - name: cache_write_1h_tokens
        data_type: bigint
        description: '{{ doc("am_cache_write_1h_tokens") }}'
      - name: price_source
        data_type: string
        description: '{{ doc("am_price_source") }}'
      - name: list_cost_usd
        data_type: decimal(18, 12)
        description: '{{ doc("am_list_cost_usd") }}'
      - name: batch_id
        data_type: bigint
        description: '{{ doc("am_batch_id") }}'
