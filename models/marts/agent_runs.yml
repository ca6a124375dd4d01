models:
  - name: agent_runs
    description: One row for each kept run, with or without tool calls.
    config:
      access: public
      contract: {enforced: true}
      meta:
        # A column's `field` says how it is read from a record. These fields have no column of their own.
        other_fields:
          usage: {kind: object, agent_runs: [usage, usageMetadata, usage_metadata, response.usage, message.usage]}
          total_tokens:
            {kind: count, usage: [total_tokens, totalTokenCount, total_token_count, totalTokens], span_field: total_tokens}
          latency_seconds: {kind: seconds}
          end_ts: {kind: time}
          error: {kind: error, agent_runs: [error]}
          success: {kind: flag, agent_runs: [success]}
          cache_hit: {kind: flag, agent_runs: [cache_hit]}
          tool_calls: {kind: tools, agent_runs: [tool_calls], agent_traces: [tools_used]}
          event_type: {kind: text, agent_traces: [event_type]}
        # Other names by which these dimensions are found.
        standard_spellings:
          environment: [env, deployment.environment.name, deployment.environment, langfuse.environment]
          user_id: [userId, user.id, enduser.id, langfuse.user.id, litellm.end_user.id, llm.user, user]
    data_tests:
      - am_unique_key: {arguments: {columns: [run_id]}}
    columns:
      - name: run_id
        data_type: bigint
        description: '{{ doc("am_run_id") }}'
      - name: source
        data_type: string
        description: '{{ doc("am_source") }}'
      - name: event_ts
        data_type: timestamp
        description: '{{ doc("am_event_ts") }}'
        config:
          meta:
            field:
              name: ts
              kind: time
              agent_runs: [ts]
              agent_traces: [timestamp]
              required: [agent_runs, agent_traces]
      - name: tenant_id
        data_type: string
        description: '{{ doc("am_tenant_id") }}'
        config:
          meta:
            field:
              kind: text
              agent_runs: [tenant_id]
              agent_traces: [tenant_id]
              required: [agent_traces]
              span_field: tenant_id
      - name: agent_id
        data_type: string
        description: '{{ doc("am_agent_id") }}'
        config:
          meta:
            field:
              name: agent
              kind: text
              agent_runs: [agent]
              agent_traces: [agent_id]
              required: [agent_runs, agent_traces]
              span_field: own_agent
      - name: trace_id
        data_type: string
        description: '{{ doc("am_trace_id") }}'
        config:
          meta:
            field:
              kind: text
              agent_runs: [trace_id]
              agent_traces: [trace_id]
      - name: session_id
        data_type: string
        description: '{{ doc("am_session_id") }}'
        config:
          meta:
            field:
              kind: text
              agent_runs: [session_id]
              agent_traces: [session_id]
              span_field: session
      - name: model
        data_type: string
        description: '{{ doc("am_model") }}'
        config:
          meta:
            field:
              kind: text
              agent_runs: [model, modelVersion, model_version]
              span_field: response_model
      - name: provider
        data_type: string
        description: '{{ doc("am_provider") }}'
        config:
          meta:
            field: {kind: code, agent_runs: [provider, custom_llm_provider], span_field: provider}
      - name: status
        data_type: string
        description: The run's status or the event's action, in upper case.
        config:
          meta:
            field:
              kind: text
              agent_runs: [status]
              agent_traces: [action]
              required: [agent_traces]
              span_field: status
      - name: is_success
        data_type: boolean
        description: Whether the run succeeded.
      - name: error_message
        data_type: string
        description: Null unless the var publish_error_messages is true, because errors often quote prompts and keys.
        config:
          meta:
            field:
              kind: text
              any_length: true
              agent_runs: [error_message]
              agent_traces: [error_message]
              span_field: error_message
      - name: latency_ms
        data_type: bigint
        description: '{{ doc("am_latency_ms") }}'
        config:
          meta:
            field:
              kind: millis
              agent_runs: [latency_ms]
              agent_traces: [latency_ms]
      - name: input_tokens
        data_type: bigint
        description: '{{ doc("am_input_tokens") }}'
        config:
          meta:
            field:
              kind: count
              usage: [input_tokens, prompt_tokens, promptTokenCount, prompt_token_count, inputTokens, promptTokens]
              agent_traces: [tokens_input]
              span_field: input_tokens
      - name: output_tokens
        data_type: bigint
        description: '{{ doc("am_output_tokens") }}'
        config:
          meta:
            field:
              kind: count
              usage:
                - output_tokens
                - completion_tokens
                - candidatesTokenCount
                - candidates_token_count
                - outputTokens
                - completionTokens
              agent_traces: [tokens_output]
              span_field: output_tokens
      - name: tool_call_count
        data_type: bigint
        description: The run's number of tool calls.
      - name: cost_usd
        data_type: decimal(18, 12)
        description: '{{ doc("am_cost_usd") }}'
        config:
          meta:
            field:
              kind: dollars
              agent_runs: [cost_usd]
              agent_traces: [cost_usd]
              span_field: cost
      - name: priced_as
        data_type: string
        description: '{{ doc("am_priced_as") }}'
      - name: is_unpriced
        data_type: boolean
        description: Whether the cost is unknown or incomplete.
      - name: cache_read_tokens
        data_type: bigint
        description: '{{ doc("am_cache_read_tokens") }}'
        config:
          meta:
            field:
              kind: count
              usage:
                - cache_read_tokens
                - cache_read_input_tokens
                - prompt_tokens_details.cached_tokens
                - input_tokens_details.cached_tokens
                - input_token_details.cache_read
                - cachedContentTokenCount
                - cached_content_token_count
                - cachedInputTokens
                - cached_tokens
              span_field: cache_read_tokens
      - name: cache_write_tokens
        data_type: bigint
        description: '{{ doc("am_cache_write_tokens") }}'
        config:
          meta:
            field:
              kind: count
              usage:
                - cache_write_tokens
                - cache_creation_input_tokens
                - prompt_tokens_details.cache_write_tokens
                - input_tokens_details.cache_write_tokens
                - input_token_details.cache_creation
              span_field: cache_write_tokens
      - name: cache_savings_usd
        data_type: decimal(18, 12)
        description: '{{ doc("am_cache_savings_usd") }}'
      - name: window_start
        data_type: timestamp
        description: '{{ doc("am_window_start") }}'
      - name: event_date
        data_type: date
        description: '{{ doc("am_event_date") }}'
      - name: loaded_at
        data_type: timestamp
        description: '{{ doc("am_loaded_at") }}'
      - name: reasoning_tokens
        data_type: bigint
        description: '{{ doc("am_reasoning_tokens") }}'
        config:
          meta:
            field:
              kind: count
              usage:
                - reasoning_tokens
                - completion_tokens_details.reasoning_tokens
                - output_tokens_details.reasoning_tokens
                - output_token_details.reasoning
                - thoughtsTokenCount
                - thoughts_token_count
                - reasoningTokens
              span_field: reasoning_tokens
      - name: unpriced_reason
        data_type: string
        description: '{{ doc("am_unpriced_reason") }}'
      - name: error_type
        data_type: string
        description: '{{ doc("am_error_type") }}'
        config:
          meta:
            field:
              kind: code
              agent_runs: [error_type, error.type, error.name, error.code]
              span_field: exception
      - name: event_id
        data_type: string
        description: The producer's id for the record.
        config:
          meta:
            field:
              kind: text
              agent_runs: [event_id]
              agent_traces: [event_id]
      - name: parent_run_id
        data_type: bigint
        description: For a traced sub-agent, the run that called it.
      - name: service_tier
        data_type: string
        description: '{{ doc("am_service_tier") }}'
        config:
          meta:
            field:
              kind: label
              agent_runs: [service_tier, response.service_tier]
              usage: [service_tier]
              spans:
                - openai.response.service_tier
                - gen_ai.openai.response.service_tier
                - gen_ai.response.service_tier
                - response.raw.service_tier
                - openai.request.service_tier
                - gen_ai.openai.request.service_tier
      - name: cache_write_1h_tokens
        data_type: bigint
        description: '{{ doc("am_cache_write_1h_tokens") }}'
        config:
          meta:
            field:
              kind: count
              usage:
                - cache_write_1h_tokens
                - cache_creation.ephemeral_1h_input_tokens
                - input_token_details.ephemeral_1h_input_tokens
                - prompt_tokens_details.cache_creation_token_details.ephemeral_1h_input_tokens
              span_field: cache_write_1h_tokens
      - name: price_source
        data_type: string
        description: '{{ doc("am_price_source") }}'
      - name: list_cost_usd
        data_type: decimal(18, 12)
        description: '{{ doc("am_list_cost_usd") }}'
      - name: batch_id
        data_type: bigint
        description: '{{ doc("am_batch_id") }}'
