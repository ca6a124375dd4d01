models:
  - name: rejected_records
    description: One row for each rejected record or span. Its text stays in the raw files.
    config:
      access: public
      contract: {enforced: true}
    data_tests:
      - am_unique_key: {arguments: {columns: [record_id, span_place]}}
    columns:
      - name: source
        data_type: string
        description: '{{ doc("am_source") }}'
      - name: file
        data_type: string
        description: The file's path when the record was loaded.
      - name: line
        data_type: bigint
        description: The line on which the record starts, from 1.
      - name: reason
        data_type: string
        description: Why the record was rejected. It names the field and quotes no value.
      - name: loaded_at
        data_type: timestamp
        description: '{{ doc("am_loaded_at") }}'
      - name: record_id
        data_type: bigint
        description: The record's row in the warehouse's raw table.
      - name: span_place
        data_type: bigint
        description: Tells apart the spans of one otlp record. Null for other streams.
      - name: batch_id
        data_type: bigint
        description: '{{ doc("am_batch_id") }}'
