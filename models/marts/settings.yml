models:
  - name: settings
    description: One row, with the settings and definitions that the marts were built with.
    config:
      access: public
      contract: {enforced: true}
    data_tests:
      - am_unique_key: {arguments: {columns: [reporting_timezone]}}
    columns:
      - name: reporting_timezone
        data_type: string
        description: The zone in which days are cut.
      - name: window_minutes
        data_type: bigint
        description: The size of a window.
      - name: run_metrics_sql
        data_type: string
        description: The select list that gives the marts' metrics over any group of agent_runs. The report uses it.
      - name: tool_metrics_sql
        data_type: string
        description: The same for agent_tool_calls.
      - name: alert_rule_count
        data_type: bigint
        description: How many rules alert_rules.csv has.
