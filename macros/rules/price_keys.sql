{# What a call's price is looked up by. #}

{% macro am_price_key(model, provider, tier) -%}
    {{ am_lookup_key("coalesce(" ~ model ~ ", ''), coalesce(" ~ provider ~ ", ''), " ~ am_service_tier(tier)) }}
{%- endmacro %}


{% macro am_service_tier(tier) -%}
    case when lower({{ tier }}) not in ('default', 'auto', 'on_demand') then lower({{ tier }}) else 'standard' end
{%- endmacro %}


{% macro am_undated(model) %}{{ am_rewrite(model, '[-@](latest|20\\d{6}|20\\d\\d-\\d\\d-\\d\\d)$', '') }}{% endmacro %}


{# A query for the `seller` that each `word` names. The words are the rows of a query, in lower case. #}
{% macro am_sellers_of(words) -%}
    select word, min_by(seller, rank) as seller
    from ({{ words }}) as words (word)
    inner join {{ ref('stg_list_sellers') }} on translate(word, '_. ', '---') like pattern
    group by word
{%- endmacro %}


{# The bounds of a price that always applies. #}
{% macro am_first_day() %}timestamp '1970-01-01 00:00:00'{% endmacro %}
{% macro am_last_day() %}timestamp '9999-01-01 00:00:00'{% endmacro %}
{% macro am_most_tokens() %}1000000000000{% endmacro %}
