models:
  - name: daily_costs
    description: One row for each day, tenant, agent, provider, model and dimension. A run counts under each model that it used.
    config:
      access: public
      contract: {enforced: true}
    data_tests:
      - am_unique_key: {arguments: {columns: [cost_date, tenant_id, agent_id, provider, model], dimension_prefix: ''}}
      - am_same_total:
          name: daily_costs_add_up_to_the_cost_of_the_runs
          arguments:
            total: sum(total_cost_usd)
            expected: sum(cost_usd)
    columns:
      - name: cost_date
        data_type: date
        description: The day in the reporting time zone, taken from each run's time.
      - name: tenant_id
        data_type: string
        description: '{{ doc("am_tenant_id") }}'
      - name: agent_id
        data_type: string
        description: '{{ doc("am_agent_id") }}'
      - name: provider
        data_type: string
        description: '{{ doc("am_provider") }}'
      - name: model
        data_type: string
        description: '{{ doc("am_model") }}'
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
      - name: input_tokens
        data_type: bigint
        description: '{{ doc("am_input_tokens") }}'
      - name: output_tokens
        data_type: bigint
        description: '{{ doc("am_output_tokens") }}'
      - name: cache_read_tokens
        data_type: bigint
        description: '{{ doc("am_cache_read_tokens") }}'
      - name: cache_write_tokens
        data_type: bigint
        description: '{{ doc("am_cache_write_tokens") }}'
      - name: cache_savings_usd
        data_type: decimal(38, 12)
        description: '{{ doc("am_cache_savings_usd") }}'
      - name: failed_cost_usd
        data_type: decimal(38, 12)
        description: The part of total_cost_usd spent on runs that did not succeed.
      - name: reasoning_tokens
        data_type: bigint
        description: '{{ doc("am_reasoning_tokens") }}'
      - name: list_cost_usd
        data_type: decimal(38, 12)
        description: '{{ doc("am_list_cost_usd") }}'
