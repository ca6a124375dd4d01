models:
  - name: unpriced_models
    description: One row for each model with runs of unknown cost. Runs that name no model share a row.
    config:
      access: public
      contract: {enforced: true}
    data_tests:
      - am_unique_key: {arguments: {columns: [model]}}
    columns:
      - name: model
        data_type: string
        description: '{{ doc("am_model") }}'
      - name: first_seen
        data_type: timestamp
        description: The time of the model's first unpriced run, in UTC.
      - name: last_seen
        data_type: timestamp
        description: The time of its last one, in UTC.
      - name: unpriced_traces
        data_type: bigint
        description: '{{ doc("am_unpriced_traces") }}'
      - name: total_tokens
        data_type: bigint
        description: '{{ doc("am_total_tokens") }}'
      - name: unpriced_reason
        data_type: string
        description: '{{ doc("am_unpriced_reason") }}'
