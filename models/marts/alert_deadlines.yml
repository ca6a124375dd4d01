models:
  - name: alert_deadlines
    description: One row for each silent_minutes rule and what it watches, with the time by which the next run is due.
    config:
      access: public
      contract: {enforced: true}
    data_tests:
      - am_unique_key: {arguments: {columns: [rule_id, tenant_id, agent_id], dimension_prefix: ''}}
    columns:
      - name: rule
        data_type: string
        description: The rule's name in alert_rules.csv, else its metric.
      - name: tenant_id
        data_type: string
        description: The tenant that is watched. Null for a rule on all tenants together.
      - name: agent_id
        data_type: string
        description: The agent that is watched. Null for a rule on all agents together.
      - name: last_run_at
        data_type: timestamp
        description: When the last run began, in UTC.
      - name: silent_from
        data_type: timestamp
        description: Once this time has passed, the rule is in breach. The next run moves the breach to alerts.
      - name: threshold
        data_type: double
        description: The minutes of silence that the rule allows.
      - name: rule_id
        data_type: bigint
        description: Tells apart rules with the same name.
