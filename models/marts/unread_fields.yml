models:
  - name: unread_fields
    description: >
      One row for each batch and each name that looks like usage, a cost, a model or an error and was not read, or
      each status that is not known.
    config:
      access: public
      contract: {enforced: true}
    data_tests:
      - am_unique_key: {arguments: {columns: [batch_id, source, scope, name, value]}}
    columns:
      - name: source
        data_type: string
        description: '{{ doc("am_source") }}'
      - name: scope
        data_type: string
        description: The instrumentation that made the spans.
      - name: name
        data_type: string
        description: The attribute's or the record's key.
      - name: value
        data_type: string
        description: A status that counts as a failure only because it is not known.
      - name: records
        data_type: bigint
        description: How many spans or records have it. Records' keys are counted in a sample.
      - name: loaded_at
        data_type: timestamp
        description: '{{ doc("am_loaded_at") }}'
      - name: batch_id
        data_type: bigint
        description: '{{ doc("am_batch_id") }}'
