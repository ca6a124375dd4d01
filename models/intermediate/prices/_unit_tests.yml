unit_tests:
  - name: a_later_adjustment_replaces_only_one_with_the_same_keys
    model: int_adjustments
    config:
      enabled: "{{ target.type == 'duckdb' }}"
    given:
      - input: ref('stg_list_sellers')
        rows: []
      - input: ref('price_adjustments')
        format: csv
        rows: |
          multiplier,tenant_id,valid_from
          0.9,,
          0.8,,2026-06-01
          0.5,acme,2026-03-01
    expect:
      format: csv
      rows: |
        multiplier,valid_from,valid_until
        0.9,1970-01-01,2026-06-01
        0.8,2026-06-01,9999-01-01
        0.5,2026-03-01,9999-01-01
