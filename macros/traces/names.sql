{# Which names are fit to publish. #}

{# A span's name without what frameworks put around the agent's or tool's: `invoke_agent x`, `agent_run [x]`, `x.agent`. #}
{% macro am_bare_name(name) -%}
    {{ am_rewrite(
        name,
        '^(?:(?:invoke_agent|invoke_workflow|execute_tool|tools/call|tool\\.execute|Tool:) |agent_run \\[)?(.*?)'
        ~ '(?:\\]|\\.(?:agent|workflow|tool|run|kickoff))?$',
        '\\1'
    ) }}
{%- endmacro %}


{# A name, unless it reads as a sentence: over `words` words that are not a title, or a long run of another script. #}
{% macro am_unless_prose(name, words) -%}
    {%- set word = '[^\\s?!]+' -%}
    case
        when length({{ name }}) > 80 or {{ am_finds(name, '[^\\x00-\\x{2e7f}]{13}') }} then null
        when {{ am_matches(name, word ~ '( ' ~ word ~ '){0,' ~ (words - 1) ~ '}|[A-Z]\\w*( [A-Z]\\w*){0,4}') }} then {{ name }}
    end
{%- endmacro %}


{# An agent's name, unless a framework made it up: a default, a class or a random id. #}
{% macro am_unless_generic(name) -%}
    {%- set generic = [
        '(unnamed|function|react|codeact|code|toolcalling)?agent', 'agent ?(workflow|run|executor)', 'strands agents',
        'langgraph', 'runnable(sequence|parallel|lambda|assign|branch|with).*', '.*outputparser',
        'crew(ai)?', 'invoke_(agent|workflow|graph|swarm)', 'workflow', 'chain',
        '.*[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}.*', '',
    ] -%}
    case when not {{ am_matches(name, '(?i)' ~ generic | join('|')) }} then {{ name }} end
{%- endmacro %}


{# A provider, unless it is a framework that gave its own name. #}
{% macro am_unless_framework(provider) -%}
    case
        when not {{ am_matches(provider, 'lang(chain|graph)|crewai|strands-agents|gcp.vertex.agent|microsoft.agent_framework') }}
            then {{ provider }}
    end
{%- endmacro %}


{# Whether a scope is that of a library in `am_emitters`, which says for itself how it counts. #}
{% macro am_is_known_scope(scope) -%}
    {{ am_matches(scope, '(openinference|opentelemetry)\\.instrumentation\\..*|ai|gen_ai|pydantic-ai|agent_framework|gemini-cli'
        ~ '|(com.anthropic|codex|@mastra|gcp.vertex|strands|semantic_kernel|llamaindex|lang(smith|fuse)|mlflow|litellm).*') }}
{%- endmacro %}
