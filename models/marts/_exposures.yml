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
      - ref('daily_costs')
      - ref('agent_performance_daily')
      - ref('model_performance_metrics')
      - ref('tool_performance_metrics')
      - ref('agent_sessions')
      - ref('unpriced_models')
      - ref('alerts')
      - ref('alert_deadlines')
      - ref('model_calls')
      - ref('unread_fields')
      - ref('model_prices')
      - ref('settings')
