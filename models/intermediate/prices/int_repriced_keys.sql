{{ config(
    materialized='incremental_batches',
    meta={'strategy': 'replace', 'key': ['price_key'], 'triggers': ['int_prices']}
) }}

{% set row = am_struct_from([
    'valid_from', 'from_minute', 'above_tokens', 'provider', 'price_source', 'priced_as', 'call_fee', 'adjustments',
] + am_rate_columns()) %}

with digests as (
    select
        price_key,
        bit_xor({{ am_stable_number('cast(' ~ row ~ ' as string)') }}) as digest
    from ({{ am_new_rows(ref('int_prices')) }})
    group by price_key
)

select
    {{ am_last_batch() }} as batch_id,
    digests.price_key,
    digests.digest
from digests
left join {{ this }} as earlier on digests.price_key = earlier.price_key
where earlier.digest is distinct from digests.digest
