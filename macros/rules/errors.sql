{# An error's type: a class or an exception's name, and never free text, since it is published. #}

{# The last part of a type such as `openai.RateLimitError` or `<class 'a.B'>`, unless it says nothing. #}
{% macro am_type_name(type) -%}
    case
        when not {{ am_matches(type, '(?i)(builtins\\.)?(error|exception|unknown|_other|true)') }}
            then nullif(regexp_extract({{ type }}, {{ am_text_literal("^(?:<class ')?(?:\\w+\\.)*(\\w+)(?:'>)?$") }}, 1), '')
    end
{%- endmacro %}


{# The exception that a message opens with, as in `ValueError('…')` or `TimeoutError: …`. #}
{% macro am_exception_in(message) -%}
    nullif(regexp_extract({{ message }}, {{ am_text_literal(
        '^(?:\\w+\\.)*([A-Z][A-Za-z]+(?:Error|Exception|Interrupt|Command|Exit|Timeout))(?:[(:]|$)'
    ) }}, 1), '')
{%- endmacro %}


{# Frameworks raise these to pause for a person, to hand over to another agent, or to close a stream. #}
{% macro am_is_control_flow(name) -%}
    coalesce({{ name }} in (
        'GraphInterrupt', 'NodeInterrupt', 'GraphBubbleUp', 'GraphDrained', 'ParentCommand', 'ApprovalRequired',
        'CallDeferred', 'UserInputRequiredException', 'WaitingForEvent', 'HumanFeedbackPending', 'GeneratorExit'
    ), false)
{%- endmacro %}


{#
    `name` is the exception's, or an error code. `hint` is any other text that may show the class: a status or a message.
    Rate limits and timeouts go by many names, so they get one each.
#}
{% macro am_error_type(name, hint) -%}
    {%- set code = '(?:^|code|status|http|error)\\W{0,4}' -%}
    {%- set opening = 'left(' ~ hint ~ ', 200)' -%}
    {%- set sign = 'coalesce(' ~ name ~ ', ' ~ opening ~ ')' -%}
    case
        when {{ am_finds(
            "concat_ws(' error ', " ~ name ~ ', ' ~ opening ~ ')',
            '(?i)rate.?limit|too.?many.?requests|resource.?exhausted|throttl|' ~ code ~ '429\\b'
        ) }} then 'rate_limit'
        when {{ am_finds(sign, '(?i)time(d.?)?out|deadline.?exceeded|' ~ code ~ '(408|504)\\b') }} then 'timeout'
        when {{ name }} >= 'A' then left({{ name }}, 64)
        when {{ am_finds(sign, '(?i)' ~ code ~ '5\\d\\d\\b') }} then 'server_error'
        when {{ am_finds(sign, '(?i)' ~ code ~ '4\\d\\d\\b') }} then 'client_error'
        else 'other'
    end
{%- endmacro %}


{% macro am_is_known_failure(status) -%}
    {{ am_finds(status, 'ERR|FAIL|FATAL|EXCEPTION|CRASH|TIME.?.?OUT|CANCEL|ABORT|LIMIT|REFUS|REJECT|DENIED|^[45]\\d\\d') }}
{%- endmacro %}
