unit_tests:
  - name: a_window_interpolates_known_latencies_and_keeps_known_costs
    model: agent_performance_metrics
    overrides:
      vars: {window_minutes: 5}
    config:
      enabled: "{{ target.type == 'duckdb' }}"
    given:
      - input: ref('int_windows')
        rows:
          - {batch_id: 1, window_start: "2026-10-09 11:00:00", is_closed: false}
      - input: ref('agent_definitions')
        rows:
          - {agent_id: a, agent_name: Shared}
          - {agent_id: a, agent_name: Own, tenant_id: t}
      - input: ref('agent_runs')
        format: csv
        rows: |
          window_start,tenant_id,agent_id,is_success,latency_ms,input_tokens,output_tokens,cost_usd,is_unpriced
          2026-10-09 11:00:00,t,a,true,100,10,,0.5,false
          2026-10-09 11:00:00,t,a,false,201,,5,,true
          2026-10-09 11:00:00,t,a,true,,,,,true
          2026-10-09 11:05:00,t,a,true,999,1,1,1,false
    expect:
      rows:
        - window_end: "2026-10-09 11:05:00"
          agent_name: Own
          p50_latency_ms: 150.5
          total_traces: 3
          total_tokens: 15
          total_cost_usd: 0.5
          unpriced_traces: 2
