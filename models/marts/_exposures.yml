exposures:
  - name: bi
    label: BI tools
    type: dashboard
    description: The marts as BI tools read them, in data/bi.duckdb.
    owner: {name: agentmart}
    depends_on:
      - ref('agent_runs')
      - ref('agent_tool_calls')
      - ref('agent_performance_metrics')
      - ref('rejected_records')
      - ref('record_counts')
