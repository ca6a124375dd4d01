{{ config(
    materialized='incremental_batches',
    meta={'strategy': 'replace', 'key': ['price_key'], 'triggers': ['int_price_keys']}
) }}

{% set of_match = ['is_prefixed', 'rank', 'seller', 'entry', 'edition', 'usual_price', 'is_maker', 'bare_model'] %}
{% set prefix = "regexp_extract(name, '^([^/:]*)', 1)" %}

with wanted as (
    select distinct
        price_key,
        model,
        reported_provider,
        service_tier
    from ({{ am_new_rows(ref('int_price_keys')) }})
),

names as (
    select model as name from wanted
    union
    select {{ am_undated('model') }} as name from wanted
),

sellers as (
    {{ am_sellers_of('select reported_provider from wanted union select ' ~ prefix ~ ' from names') }}
),

-- A gateway may put the seller before the name, as in groq/llama-3.3-70b-versatile or openai:gpt-4o.
spellings as (
    select
        name,
        {{ am_rewrite('name', '^models/', '') }} as bare_model,
        cast(null as string) as named_seller
    from names
    union all
    select
        names.name,
        substring(names.name, length(sellers.word) + 2) as bare_model,
        sellers.seller as named_seller
    from names
    inner join sellers on {{ prefix }} = sellers.word and names.name <> sellers.word
),

matches as (
    select
        spellings.name,
        spellings.bare_model,
        spellings.named_seller is not null as is_prefixed,
        listed.*
    from spellings
    inner join {{ ref('stg_list_names') }} as listed
        on case
            when contains(spellings.bare_model, listed.stem) and coalesce(spellings.named_seller = listed.seller, true)
                then {{ am_matches_column('spellings.bare_model', 'listed.pattern') }}
        end
),

offers as (
    select
        name,
        min({{ am_struct_from(of_match) }}) as offer,
        min(min(edition)) over (partition by name) as first_edition
    from matches
    group by name, seller
),

-- Where no seller is named it is the model's maker, or else any, if they all charge the same.
usual as (
    select
        name,
        coalesce(
            min(case when offer.is_maker and not offer.is_prefixed then offer end),
            case when min(offer.usual_price) = max(offer.usual_price) then max(offer) end
        ) as offer
    from offers
    where offer.edition = first_edition
    group by name
),

-- OpenAI's and Anthropic's libraries give their own name, whoever they call.
chosen as (
    select
        wanted.*,
        case when sellers.seller not in ('openai', 'anthropic', 'self-hosted') then sellers.seller end as named_seller,
        case
            when sellers.seller not in ('openai', 'anthropic') or not named.offer.is_prefixed then named.offer
            else usual.offer
        end as offer
    from wanted
    left join sellers on wanted.reported_provider = sellers.word
    left join offers as named on wanted.model = named.name and sellers.seller = named.offer.seller
    left join usual on wanted.model = usual.name
)

select
    {{ am_last_batch() }} as batch_id,
    chosen.price_key,
    chosen.model,
    chosen.reported_provider,
    chosen.service_tier,
    chosen.named_seller,
    chosen.offer.seller,
    chosen.offer.entry,
    coalesce(chosen.offer.bare_model, spellings.bare_model, chosen.model) as bare_model,
    coalesce(
        undated.offer.usual_price <> chosen.offer.usual_price and undated.offer.edition = chosen.offer.edition, false
    ) as is_priced_apart
from chosen
left join spellings on chosen.model = spellings.name and spellings.named_seller is not null
left join offers as undated
    on {{ am_undated('chosen.model') }} = undated.name and chosen.offer.seller = undated.offer.seller
