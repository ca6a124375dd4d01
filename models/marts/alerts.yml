models:
  - name: alerts
    description: One row for each breach of a rule in alert_rules.csv, by window, day or month, or by silence once it has ended.
    config:
      access: public
      contract: {enforced: true}
    data_tests:
      - am_unique_key: {arguments: {columns: [rule_id, period_start, tenant_id, agent_id], dimension_prefix: ''}}
    columns:
      - name: rule
        data_type: string
        description: The rule's name in alert_rules.csv, else its metric.
      - name: metric
        data_type: string
        description: error_rate, p95_latency, window_cost, window_tokens, daily_budget, monthly_budget or silent_minutes.
      - name: period_start
        data_type: timestamp
        description: The start of the window, day or month in breach, or when a silence became too long, in UTC.
      - name: period_end
        data_type: timestamp
        description: Its end, in UTC.
      - name: tenant_id
        data_type: string
        description: The tenant in breach. Null for a rule on all tenants together.
      - name: agent_id
        data_type: string
        description: The agent in breach. Null for a rule on all agents together.
      - name: observed
        data_type: double
        description: "The metric's value: dollars, tokens, a share from 0 to 1, milliseconds or minutes."
      - name: threshold
        data_type: double
        description: The value that the rule allows.
      - name: total_traces
        data_type: bigint
        description: '{{ doc("am_total_traces") }}'
      - name: current_until
        data_type: timestamp
        description: "Until when the alert counts as current: the end of its period, or of the window after its last bad run ended."
      - name: rule_id
        data_type: bigint
        description: Tells apart rules with the same name.
