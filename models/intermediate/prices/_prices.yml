models:
  - name: int_price_keys
    description: >
      One row for each price key, in the batch that first used it and in each that edited a price. A price key stands
      for a model, a provider and a service tier, as a producer reported them.
    config:
      contract: {enforced: true}
    data_tests:
      - am_unique_key: {arguments: {columns: [batch_id, price_key]}}
    columns:
      - {name: batch_id, data_type: bigint}
      - {name: price_key, data_type: bigint}
      - {name: model, data_type: string}
      - {name: reported_provider, data_type: string}
      - {name: service_tier, data_type: string}
  - name: int_listings
    description: One row for each price key, with the seller and the catalogue's entry for it, if there is one.
    columns:
      - {name: price_key, data_tests: [unique]}
  - name: int_own_prices
    description: One row for each new price key, period and long-context tier, with the row of dim_models that applies.
  - name: int_adjustments
    description: One row for each row of price_adjustments, with the day on which a later one replaces it.
  - name: int_prices
    description: >
      One row for each price key, period, time of day and length of input, with no gaps or overlaps, so that each call
      joins exactly one. Rates are dollars for 1,000 tokens, and null where there is no price.
    data_tests:
      - am_unique_key: {arguments: {columns: [price_key, valid_from, from_minute, above_tokens]}}
  - name: int_repriced_keys
    description: One row for each price key, with the last batch that changed its prices.
    config:
      contract: {enforced: true}
    columns:
      - {name: batch_id, data_type: bigint}
      - {name: price_key, data_type: bigint, data_tests: [unique]}
      - {name: digest, data_type: bigint}
