{# The span attributes that we read: for each meaning, its spellings. The first that is present is taken. #}
{% macro span_attributes() %}
    {%- set usage = 'gen_ai.usage.' -%}
    {{ return({
        'operation': ['gen_ai.operation.name'],
        'span_kind': ['openinference.span.kind', 'traceloop.span.kind'],
        'request_type': ['llm.request.type'],
        'agent': ['gen_ai.agent.id', 'gen_ai.agent.name', 'traceloop.entity.name', 'agent.name'],
        'tool': ['gen_ai.tool.name', 'traceloop.entity.name', 'tool.name'],
        'model': ['gen_ai.response.model', 'gen_ai.request.model', 'llm.model_name', 'embedding.model_name'],
        'provider': ['gen_ai.provider.name', 'gen_ai.system', 'llm.provider', 'llm.system'],
        'input_tokens': [usage ~ 'input_tokens', usage ~ 'prompt_tokens', 'llm.token_count.prompt'],
        'output_tokens': [usage ~ 'output_tokens', usage ~ 'completion_tokens', 'llm.token_count.completion'],
        'cache_read_tokens': [
            usage ~ 'cache_read.input_tokens', usage ~ 'cache_read_input_tokens', usage ~ 'cache_read_tokens',
            'llm.token_count.prompt_details.cache_read',
        ],
        'cache_write_tokens': [
            usage ~ 'cache_write.input_tokens', usage ~ 'cache_creation.input_tokens',
            usage ~ 'cache_creation_input_tokens', 'llm.token_count.prompt_details.cache_write',
        ],
        'cost': ['operation.cost', usage ~ 'cost', 'llm.cost.total'],
        'session': ['gen_ai.conversation.id', 'session.id'],
        'error_type': ['error.type'],
        'tenant': [setting('otlp_tenant_attribute')],
        'status': [setting('otlp_status_attribute')],
    }) }}
{% endmacro %}


{# The parts of an OTLP/JSON export that we read, with Tempo's names for them. #}
{% macro otlp_shape() %}
    {%- set value = dict.fromkeys(['stringValue', 'intValue', 'doubleValue', 'boolValue'], 'text') -%}
    {%- set attributes = [{'key': 'text', 'value': value}] -%}
    {%- set span = dict.fromkeys(['traceId', 'spanId', 'parentSpanId', 'name', 'startTimeUnixNano', 'endTimeUnixNano'], 'text') -%}
    {%- do span.update({'attributes': attributes, 'status': {'code': 'text', 'message': 'text'}}) -%}
    {%- set scopes = [{'spans': [span]}] -%}
    {%- set resources = [{'resource': {'attributes': attributes}, 'scopeSpans': scopes, 'instrumentationLibrarySpans': scopes}] -%}
    {{ return({'resourceSpans': resources, 'batches': resources, 'trace': {'resourceSpans': resources}}) }}
{% endmacro %}


{% macro spans_of(resource) -%}
    flatten({{ each(
        or_empty('coalesce(' ~ resource ~ '.scopeSpans, ' ~ resource ~ '.instrumentationLibrarySpans)'),
        'scope',
        or_empty('scope.spans')
    ) }})
{%- endmacro %}


{# The attributes that spell one of `meanings` and have a value, as a list of {key, text}. Prompts stop here. #}
{% macro attribute_list(attributes, meanings) -%}
    {%- set keys = [] -%}
    {%- for key in meanings.values() | sum(start=[]) | unique %}{% do keys.append(modules.re.escape(key)) %}{% endfor -%}
    {%- set wanted = keep(or_empty(attributes), 'a', matches('a.key', keys | join('|'))) -%}
    {%- set text = 'coalesce(a.value.stringValue, a.value.intValue, a.value.doubleValue, a.value.boolValue)' -%}
    {{ keep(each(wanted, 'a', struct_of({'key': 'a.key', 'text': to_text(text)})), 'a', 'a.text is not null') }}
{%- endmacro %}


{# A struct with a field for each of `meanings`, from such a list. #}
{% macro attribute_struct(list, meanings) -%}
    {%- set fields = {} -%}
    {%- for meaning, keys in meanings.items() -%}
        {%- set options = [] -%}
        {%- for key in keys %}{% do options.append(look_up(each(list, 'a', 'a.key'), list, text_literal(key)) ~ '.text') %}{% endfor -%}
        {%- do fields.update({meaning: 'coalesce(' ~ options | join(', ') ~ ')'}) -%}
    {%- endfor -%}
    {{ struct_of(fields) }}
{%- endmacro %}


{# A trace or span id in lower-case hex. Protobuf's own JSON encoders write base64. #}
{% macro to_hex_id(text) -%}
    case
        when length({{ text }}) in (12, 24) and {{ matches(text, '[\\w+/-]{11}=|[\\w+/-]{22}==') }}
            then lower(hex({{ from_base64("translate(" ~ text ~ ", '-_', '+/')") }}))
        else lower({{ to_text(text) }})
    end
{%- endmacro %}


{# Rounded half up. #}
{% macro millis_between(start, end) -%}
    {{ whole_quotient(micros_of(end) ~ ' - ' ~ micros_of(start) ~ ' + 500', 1000) }}
{%- endmacro %}


{# Select-list items that add up priced model calls. #}
{% macro call_totals() -%}
    {%- for tokens in ['input_tokens', 'output_tokens', 'cache_read_tokens', 'cache_write_tokens'] %}
    cast(sum({{ tokens }}) as bigint) as {{ tokens }},
    {%- endfor %}
    try_cast(sum(cost_usd) as decimal(18, 12)) as cost_usd,
    try_cast(sum(cache_savings_usd) as decimal(18, 12)) as cache_savings_usd,
    count(cost_usd) < count(*) or sum(cost_usd) >= 1000000 as is_unpriced
{%- endmacro %}
