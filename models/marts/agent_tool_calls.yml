models:
  - name: agent_tool_calls
    description: One row for each tool call of a kept run.
    config:
      access: public
      contract: {enforced: true}
    data_tests:
      - am_unique_key: {arguments: {columns: [run_id, tool_index]}}
      - am_same_total:
          name: agent_tool_calls_are_all_there
          arguments:
            total: count(*)
            expected: sum(tool_call_count)
      - am_same_total:
          name: agent_tool_calls_share_out_the_cost_of_their_runs
          arguments:
            total: sum(allocated_cost_usd)
            expected: sum(case when tool_call_count > 0 then cost_usd end)
    columns:
      - name: event_ts
        data_type: timestamp
        description: '{{ doc("am_event_ts") }}'
      - name: agent
        data_type: string
        description: '{{ doc("am_agent_id") }}'
      - name: trace_id
        data_type: string
        description: '{{ doc("am_trace_id") }}'
      - name: model
        data_type: string
        description: '{{ doc("am_model") }}'
      - name: provider
        data_type: string
        description: '{{ doc("am_provider") }}'
      - name: tool_name
        data_type: string
        description: '{{ doc("am_tool_name") }}'
      - name: tool_ms
        data_type: bigint
        description: How long the call took, in milliseconds.
      - name: estimated_cost_usd
        data_type: decimal(18, 12)
        description: "The whole run's cost, repeated on each of its rows. Do not sum it: sum allocated_cost_usd."
      - name: run_id
        data_type: bigint
        description: '{{ doc("am_run_id") }}'
      - name: tenant_id
        data_type: string
        description: '{{ doc("am_tenant_id") }}'
      - name: tool_index
        data_type: bigint
        description: The call's position in its run, from 1.
      - name: is_error
        data_type: boolean
        description: '{{ doc("am_is_error") }}'
      - name: allocated_cost_usd
        data_type: decimal(18, 12)
        description: '{{ doc("am_allocated_cost_usd") }}'
      - name: window_start
        data_type: timestamp
        description: '{{ doc("am_window_start") }}'
      - name: error_type
        data_type: string
        description: '{{ doc("am_error_type") }}'
      - name: batch_id
        data_type: bigint
        description: '{{ doc("am_batch_id") }}'
