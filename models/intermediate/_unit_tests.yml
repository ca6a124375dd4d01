unit_tests:
  - name: a_tier_outlasts_a_change_of_the_base_price
    model: int_prices
    config:
      enabled: "{{ target.type == 'duckdb' }}"
    given:
      - input: ref('dim_models')
        format: csv
        rows: |
          model,input_price_per_1k,valid_from,above_input_tokens
          m,1,,
          m,5,,1000
          m,2,2026-06-01,
    expect:
      format: csv
      rows: |
        valid_from,valid_until,above_tokens,input,cache_read
        1970-01-01,2026-06-01,-1,1,1
        1970-01-01,2026-06-01,1000,5,5
        2026-06-01,9999-01-01,-1,2,2
        2026-06-01,9999-01-01,1000,5,5
