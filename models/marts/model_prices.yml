models:
  - name: model_prices
    description: >
      One row for each price of each model, provider and service tier that has been seen, before adjustments. A model
      that only a corrected call named stays until the next rebuild.
    config:
      access: public
      contract: {enforced: true}
    data_tests:
      - am_unique_key:
          arguments: {columns: [model, reported_provider, service_tier, valid_from, from_minute, above_input_tokens]}
    columns:
      - name: model
        data_type: string
        description: '{{ doc("am_model") }}'
      - name: reported_provider
        data_type: string
        description: The provider that the producer named.
      - name: service_tier
        data_type: string
        description: '{{ doc("am_service_tier") }}'
      - name: provider
        data_type: string
        description: '{{ doc("am_provider") }}'
      - name: price_source
        data_type: string
        description: Either own or list. Null where there is no price.
      - name: priced_as
        data_type: string
        description: '{{ doc("am_priced_as") }}'
      - name: valid_from
        data_type: timestamp
        description: When the price starts, in UTC. Null if it always applied.
      - name: valid_until
        data_type: timestamp
        description: When the next one starts. Null for the latest.
      - name: from_minute
        data_type: bigint
        description: The minute of the day, in UTC, from which it applies.
      - name: until_minute
        data_type: bigint
        description: The minute at which it stops applying. 1440 is midnight.
      - name: above_input_tokens
        data_type: bigint
        description: For a long-context tier, the input above which a call takes this price.
      - name: input_price_per_1k
        data_type: double
        description: Dollars for 1,000 uncached input tokens.
      - name: output_price_per_1k
        data_type: double
        description: Dollars for 1,000 output tokens.
      - name: cache_read_price_per_1k
        data_type: double
        description: Dollars for 1,000 tokens read from the cache.
      - name: cache_write_price_per_1k
        data_type: double
        description: Dollars for 1,000 tokens written to the cache.
      - name: cache_write_1h_price_per_1k
        data_type: double
        description: Dollars for 1,000 tokens written to the cache for an hour.
      - name: call_fee_usd
        data_type: double
        description: Dollars for each call, on top of its tokens.
      - name: is_adjusted
        data_type: boolean
        description: Whether a row of price_adjustments.csv applies to some of these calls.
