models:
  - name: int_alert_rules
    description: One row for each rule of alert_rules.csv, typed.
  - name: int_window_alerts
    description: One row for each window, rule and scope in breach of an error rate or latency rule.
    data_tests: &one_for_each_window
      - am_unique_key: {arguments: {columns: [window_start, rule_id, scope_tenant, scope_agent], dimension_prefix: dim_}}
  - name: int_spend_changes
    description: One row for each run or model call that a batch added or may have taken back, with its own window.
  - name: int_spend_alerts
    description: One row for each window, rule and scope in breach of a limit on cost or tokens.
    data_tests: *one_for_each_window
  - name: int_stretches
    description: >
      One row for each window, tenant, agent and stretch of time, with its cost and its first and last runs.
      Without a silence rule, the stretch is the whole window.
    data_tests:
      - am_unique_key:
          arguments: {columns: [window_start, event_date, tenant_id, agent_id, stretch], dimension_prefix: ''}
  - name: int_budget_days
    description: One row for each day, budget and scope, with what was spent.
    data_tests:
      - am_unique_key: {arguments: {columns: [event_date, rule_id, scope_tenant, scope_agent], dimension_prefix: dim_}}
  - name: int_budget_alerts
    description: One row for each day or month, budget and scope in breach.
    data_tests:
      - am_unique_key: {arguments: {columns: [first_day, rule_id, scope_tenant, scope_agent], dimension_prefix: dim_}}
  - name: int_resumptions
    description: For each silence rule and scope, one row for each day's first run and for each run that ended a silence.
    data_tests:
      - am_unique_key: {arguments: {columns: [event_ts, rule_id, scope_tenant, scope_agent], dimension_prefix: dim_}}
