models:
  - name: agent_runs
    description: One row for each kept run, with or without tool calls.
    config:
      access: public
      contract: {enforced: true}
    data_tests:
      - unique_key: {arguments: {columns: [run_id]}}
    columns:
      - name: run_id
        data_type: bigint
        description: '{{ doc("run_id") }}'
      - name: source
        data_type: string
        description: '{{ doc("source") }}'
      - name: event_ts
        data_type: timestamp
        description: '{{ doc("event_ts") }}'
      - name: tenant_id
        data_type: string
        description: '{{ doc("tenant_id") }}'
      - name: agent_id
        data_type: string
        description: '{{ doc("agent_id") }}'
      - name: trace_id
        data_type: string
        description: '{{ doc("trace_id") }}'
      - name: session_id
        data_type: string
        description: '{{ doc("session_id") }}'
      - name: model
        data_type: string
        description: '{{ doc("model") }}'
      - name: provider
        data_type: string
        description: '{{ doc("provider") }}'
      - name: status
        data_type: string
        description: The run's status or the event's action, in upper case.
      - name: is_success
        data_type: boolean
        description: Whether the run succeeded.
      - name: error_message
        data_type: string
        description: Null unless the var publish_error_messages is true, because errors often quote prompts and keys.
      - name: latency_ms
        data_type: bigint
        description: '{{ doc("latency_ms") }}'
      - name: input_tokens
        data_type: bigint
        description: '{{ doc("input_tokens") }}'
      - name: output_tokens
        data_type: bigint
        description: '{{ doc("output_tokens") }}'
      - name: tool_call_count
        data_type: bigint
        description: The run's number of tool calls.
      - name: cost_usd
        data_type: decimal(18, 12)
        description: '{{ doc("cost_usd") }}'
      - name: priced_as
        data_type: string
        description: '{{ doc("priced_as") }}'
      - name: is_unpriced
        data_type: boolean
        description: Whether the cost is unknown or incomplete.
      - name: cache_read_tokens
        data_type: bigint
        description: '{{ doc("cache_read_tokens") }}'
      - name: cache_write_tokens
        data_type: bigint
        description: '{{ doc("cache_write_tokens") }}'
      - name: cache_savings_usd
        data_type: decimal(18, 12)
        description: '{{ doc("cache_savings_usd") }}'
      - name: window_start
        data_type: timestamp
        description: '{{ doc("window_start") }}'
      - name: event_date
        data_type: date
        description: '{{ doc("event_date") }}'
      - name: loaded_at
        data_type: timestamp
        description: '{{ doc("loaded_at") }}'
      - name: reasoning_tokens
        data_type: bigint
        description: '{{ doc("reasoning_tokens") }}'
      - name: unpriced_reason
        data_type: string
        description: '{{ doc("unpriced_reason") }}'
      - name: error_type
        data_type: string
        description: '{{ doc("error_type") }}'
      - name: event_id
        data_type: string
        description: The producer's id for the record.
      - name: parent_run_id
        data_type: bigint
        description: For a traced sub-agent, the run that called it.
      - name: batch_id
        data_type: bigint
        description: '{{ doc("batch_id") }}'
