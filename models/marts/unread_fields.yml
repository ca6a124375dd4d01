models:
  - name: unread_fields
    description: One row for each micro-batch, scope and name that looks like usage or a model, and was not read.
    config:
      access: public
      contract: {enforced: true}
    data_tests:
      - unique_key: {arguments: {columns: [batch_id, source, scope, name]}}
    columns:
      - name: source
        data_type: string
        description: '{{ doc("source") }}'
      - name: scope
        data_type: string
        description: The instrumentation that made the spans.
      - name: name
        data_type: string
        description: The attribute's key.
      - name: records
        data_type: bigint
        description: How many spans have it.
      - name: loaded_at
        data_type: timestamp
        description: '{{ doc("loaded_at") }}'
      - name: batch_id
        data_type: bigint
        description: '{{ doc("batch_id") }}'
