models:
  - name: record_counts
    description: One row for each stream and batch, with what became of its records.
    config:
      access: public
      contract: {enforced: true}
    data_tests:
      - am_unique_key: {arguments: {columns: [source, loaded_batch]}}
    columns:
      - name: source
        data_type: string
        description: '{{ doc("am_source") }}'
      - name: loaded_batch
        data_type: bigint
        description: The number of the batch.
      - name: loaded_at
        data_type: timestamp
        description: '{{ doc("am_loaded_at") }}'
      - name: loaded
        data_type: bigint
        description: "Records loaded: the sum of the next four columns. For otlp, spans."
      - name: kept
        data_type: bigint
        description: Records that count in the marts.
      - name: filtered
        data_type: bigint
        description: Records left out for their status, action or age.
      - name: duplicates
        data_type: bigint
        description: Copies of a record or a run that do not count.
      - name: rejected
        data_type: bigint
        description: Records that could not be read, or that conflict with an earlier one.
      - name: batch_id
        data_type: bigint
        description: '{{ doc("am_batch_id") }}'
