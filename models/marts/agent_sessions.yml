models:
  - name: agent_sessions
    description: One row for each tenant and session.
    config:
      access: public
      contract: {enforced: true}
    data_tests:
      - am_unique_key: {arguments: {columns: [tenant_id, session_id]}}
      - am_same_total:
          name: agent_sessions_count_every_run_with_a_session
          arguments:
            total: sum(total_traces)
            expected: count(session_id)
    columns:
      - name: tenant_id
        data_type: string
        description: '{{ doc("am_tenant_id") }}'
      - name: session_id
        data_type: string
        description: '{{ doc("am_session_id") }}'
      - name: session_start
        data_type: timestamp
        description: The time of the session's first run, in UTC.
      - name: session_end
        data_type: timestamp
        description: The time of its last run, in UTC.
      - name: total_traces
        data_type: bigint
        description: '{{ doc("am_total_traces") }}'
      - name: total_tokens
        data_type: bigint
        description: '{{ doc("am_total_tokens") }}'
      - name: total_cost_usd
        data_type: decimal(38, 12)
        description: '{{ doc("am_total_cost_usd") }}'
      - name: unpriced_traces
        data_type: bigint
        description: '{{ doc("am_unpriced_traces") }}'
      - name: failed_traces
        data_type: bigint
        description: '{{ doc("am_failed_traces") }}'
