{#
    Where each emitter keeps each field of a span. docs/opentelemetry.md explains the fields, and how to add a row.

    A row is an attribute's key, or a mapping with:
      key      the attribute, of the span or of one of its events. `(name)` is the span's name
      path     a JSON path into its value          pattern  a regular expression, whose group is taken from its value
      is       what the value must be like         gives    the field's value, if not the attribute's own
      values   several pairs of `is` and `gives`
      span     what the span's name must be like   scope    what its instrumentation's name must be like
    "Like" is SQL's, in lower case. The first row with a value wins, so the general conventions come last.

    `metadata` lists what an emitter puts before a caller's keys; one that ends in a colon is an attribute of JSON.
    `unused` lists keys that look like usage, and are known to add nothing.
#}
{% macro am_emitters() %}
{% set table %}
Claude Code:
  kind:
    - key: span.type
      span: claude_code.%
      values: {interaction: agent, llm_request: model, tool: tool, tool.execution: tool, '%': step}
  title: [{key: (name), is: claude_code.%, gives: ''}]
  tool: [{key: tool_name, span: claude_code.%}]
  call_id: [{key: tool_use_id, span: claude_code.%}]
  input_tokens: [&claude_input {key: input_tokens, span: claude_code.%}]
  input_omits_cache: [{<<: *claude_input, gives: 'yes'}]
  output_tokens: [{key: output_tokens, span: claude_code.%}]
  cache_read_tokens: [{key: cache_read_tokens, span: claude_code.%}]
  cache_write_tokens: [{key: cache_creation_tokens, span: claude_code.%}]
  failed: [{key: success, is: 'false', span: claude_code.%}]
  error_type: [{key: error_class, span: claude_code.llm_request}]
  # Its own estimate, at list prices.
  unused: [cost_usd]

Codex:
  kind:
    - {key: (name), values: {session_task.turn: agent, try_run_sampling_request: model}}
    - {key: codex.tool.phase, is: dispatch, gives: tool}
    - {key: event.name, values: {codex.tool_result: tool, codex.api_request: model}}
  title: [{key: (name), is: session_task.turn, gives: ''}]
  tool: [{key: tool_name, scope: codex%}]
  call_id: [{key: call_id, scope: codex%}]
  session: [{key: thread.id, is: '%-%', span: session_task.turn}]
  input_tokens: [codex.turn.token_usage.input_tokens]
  output_tokens: [codex.turn.token_usage.output_tokens]
  cache_read_tokens: [codex.turn.token_usage.cached_input_tokens]
  cache_write_tokens: [codex.turn.token_usage.cache_write_input_tokens]
  reasoning_tokens: [codex.turn.token_usage.reasoning_output_tokens, codex.usage.reasoning_output_tokens]
  failed: [{key: success, is: 'false', scope: codex%}, {key: error.message, scope: codex%}]
  fails_silently: [{key: (name), is: session_task.turn}]
  unused:
    [codex.turn.token_usage.non_cached_input_tokens, codex.turn.token_usage.total_tokens, codex.usage.total_tokens]

Gemini CLI:
  kind: [{key: gen_ai.operation.name, values: {llm_call: model, tool_call: tool, agent_call: agent}}]
  call_id: [gen_ai.tool.call_id]

Vercel AI SDK:
  metadata: [ai.telemetry.metadata., ai.settings.context.]
  kind: [{key: ai.operationId, values: {ai.toolcall: tool, ai.%.do%: model, '%': workflow}}]
  agent: [ai.telemetry.functionId]
  title: [ai.telemetry.functionId, {key: ai.operationId, gives: ''}]
  tool: [ai.toolCall.name]
  call_id: [ai.toolCall.id, ai.response.id]
  response_model: [ai.response.model]
  model: [ai.model.id]
  provider: [{key: ai.model.provider, pattern: '^([^.]+)'}]
  # Before version 6 the counts are each provider's own, and some are only in its metadata.
  input_tokens:
    - &uncached {key: ai.usage.inputTokenDetails.noCacheTokens, span: ai.%.do%}
    - &anthropic_input {key: ai.response.providerMetadata, path: anthropic.usage.input_tokens, span: ai.%.do%}
    - ai.usage.inputTokens
    - ai.usage.promptTokens
    - ai.usage.tokens
  input_omits_cache:
    - {<<: *uncached, gives: 'yes'}
    - {<<: *anthropic_input, gives: 'yes'}
    - {key: ai.request.headers.user-agent, is: ai/6%, gives: 'no'}
    - {key: ai.model.provider, span: ai.%.do%, values: {'%anthropic%': 'yes', '%bedrock%': 'yes'}}
  output_tokens: [ai.usage.outputTokens, ai.usage.completionTokens]
  total_tokens:
    - ai.usage.totalTokens
    - {key: ai.response.providerMetadata, path: google.usageMetadata.totalTokenCount}
  cache_read_tokens:
    - ai.usage.inputTokenDetails.cacheReadTokens
    - ai.usage.cachedInputTokens
    - {key: ai.response.providerMetadata, path: anthropic.usage.cache_read_input_tokens}
    - {key: ai.response.providerMetadata, path: anthropic.cacheReadInputTokens}
    - {key: ai.response.providerMetadata, path: bedrock.usage.cacheReadInputTokens}
    - {key: ai.response.providerMetadata, path: openai.cachedPromptTokens}
    - {key: ai.response.providerMetadata, path: google.usageMetadata.cachedContentTokenCount}
  cache_write_tokens:
    - ai.usage.inputTokenDetails.cacheWriteTokens
    - {key: ai.response.providerMetadata, path: anthropic.usage.cache_creation_input_tokens}
    - {key: ai.response.providerMetadata, path: anthropic.cacheCreationInputTokens}
    - {key: ai.response.providerMetadata, path: bedrock.usage.cacheWriteInputTokens}
  reasoning_tokens:
    - ai.usage.outputTokenDetails.reasoningTokens
    - ai.usage.reasoningTokens
    - {key: ai.response.providerMetadata, path: openai.reasoningTokens}
  unused: [ai.usage.outputTokenDetails.textTokens]

Mastra:
  metadata: [mastra.metadata.]
  kind:
    - key: gen_ai.operation.name
      values: {agent.run: agent, workflow.run: workflow, tool.execute: tool, tool_selection: model}
  title: [{key: workflow.id, scope: '@mastra/%'}]
  provider: [{key: gen_ai.provider.name, pattern: '^([^.]+)', scope: '@mastra/%'}]
  input_omits_cache: [{key: gen_ai.system, is: anthropic%, scope: '@mastra/otel', gives: 'yes'}]
  cache_write_5m_tokens: [gen_ai.usage.cache_creation.5m_input_tokens]
  cache_write_1h_tokens: [gen_ai.usage.cache_creation.1h_input_tokens]
  failed: [{key: gen_ai.tool.success, is: 'false'}]

CrewAI:
  kind: [{key: (name), is: crewai.workflow, gives: chain}]
  agent: [crewai.agent.role, {key: graph.node.id, scope: '%.crewai'}, {key: graph.node.id, span: '%._execute_core'}]
  # These hold the task's description.
  title:
    - {key: (name), is: '%._execute_core', gives: ''}
    - {key: (name), is: '%.execute', scope: '%.crewai', gives: ''}
  unused: [crewai.crew.token_usage, crewai.crew.usage_metrics]

Google ADK:
  kind: [{key: gen_ai.tool.name, is: (merged tools), gives: step}, {key: (name), is: 'agent_run [%', gives: agent}]
  call_id: [{key: gen_ai.tool.call.id, is: <not specified>, gives: ''}]
  session: [gcp.vertex.agent.session_id]
  # Version 1 has the right counts only in the response.
  output_tokens: [{key: gcp.vertex.agent.llm_response, path: usage_metadata.candidates_token_count}]
  total_tokens: [{key: gcp.vertex.agent.llm_response, path: usage_metadata.total_token_count}]
  cache_read_tokens: [{key: gcp.vertex.agent.llm_response, path: usage_metadata.cached_content_token_count}]
  reasoning_tokens: [gen_ai.usage.experimental.reasoning_tokens]
  output_omits_reasoning: [{key: gen_ai.usage.experimental.reasoning_tokens, gives: 'yes'}]
  unused: [gen_ai.usage.experimental.system_instruction_tokens]

Strands:
  kind:
    - {key: gen_ai.operation.name, values: {invoke_graph: chain, invoke_swarm: chain}}
    - {key: (name), scope: strands%, values: {model invoke: model, 'tool: %': tool}}
  failed: [{key: gen_ai.tool.status, is: error}, {key: tool.status, is: error}]

Microsoft Agent Framework and Semantic Kernel:
  kind:
    - {key: gen_ai.operation.name, values: {chat.%completions: model, text%completions: model}}
    - {key: (name), is: workflow.run, gives: workflow}
  output_omits_reasoning: [{key: gen_ai.provider.name, is: '%gemini%', scope: agent_framework, gives: 'yes'}]
  # The id of the provider's previous response.
  session: [{key: gen_ai.conversation.id, is: resp_%, gives: ''}]

pydantic-ai:
  metadata: [pydantic_ai.run.metadata.]
  kind: [{key: (name), is: agent run, gives: agent}]
  agent: [agent_name]
  input_tokens: [gen_ai.aggregated_usage.input_tokens]
  output_tokens: [gen_ai.aggregated_usage.output_tokens]
  cache_read_tokens: [gen_ai.aggregated_usage.cache_read.input_tokens]
  cache_write_tokens: [gen_ai.aggregated_usage.cache_creation.input_tokens]
  reasoning_tokens: [gen_ai.aggregated_usage.reasoning.output_tokens]

LlamaIndex:
  metadata: [llamaindex.]
  kind:
    - key: (name)
      scope: '%llama%index%'
      values: {'%._prepare_chat_with_tools': step, '%agent.run': agent, agentworkflow.run: agent, '%tool.%call': tool}
    - {key: model_dict.model_name, gives: model}
  # Other spans are named for a class and its method.
  title: [{key: (name), scope: '%llama%index%', is: '%.run'}, {key: (name), scope: '%llama%index%', is: '%.%', gives: ''}]
  tool: [{key: llamaindex.step.input_summary, pattern: "^ToolCall\\(tool_name='([^']+)'"}]
  call_id: [response.raw.id]
  response_model: [response.raw.model]
  model: [model_dict.model_name]
  input_tokens: [response.raw.usage.prompt_tokens]
  output_tokens: [response.raw.usage.completion_tokens]
  total_tokens: [response.raw.usage.total_tokens]
  cache_read_tokens: [response.raw.usage.prompt_tokens_details.cached_tokens]
  reasoning_tokens: [response.raw.usage.completion_tokens_details.reasoning_tokens]

LangSmith:
  metadata: [langsmith.metadata.]
  kind: [{key: langsmith.span.kind, values: {llm: model, embedding: model, tool: tool, chain: chain, '%': step}}]
  cache_read_tokens:
    - {key: langsmith.metadata.usage_metadata, pattern: '"(?:\w+_)?cache_read": ?(\d+)'}
    - {key: gen_ai.usage.input_token_details, pattern: 'cache_read.: ?(\d+)'}
  cache_write_tokens:
    - {key: langsmith.metadata.usage_metadata, path: input_token_details.cache_creation}
    - {key: gen_ai.usage.input_token_details, pattern: 'cache_creation.: ?(\d+)'}
  cache_write_5m_tokens: [{key: langsmith.metadata.usage_metadata, path: input_token_details.ephemeral_5m_input_tokens}]
  cache_write_1h_tokens: [{key: langsmith.metadata.usage_metadata, path: input_token_details.ephemeral_1h_input_tokens}]
  reasoning_tokens:
    - {key: langsmith.metadata.usage_metadata, pattern: '"(?:\w+_)?reasoning": ?(\d+)'}
    - {key: gen_ai.usage.output_token_details, pattern: 'reasoning.: ?(\d+)'}
  # A span whose start is handled before its end is marked OK then, and OpenTelemetry lets nothing change that.
  failed: [{key: exception.type, scope: langsmith}]

Langfuse:
  metadata:
    - langfuse.observation.metadata.
    - 'langfuse.observation.metadata:'
    - langfuse.trace.metadata.
    - 'langfuse.trace.metadata:'
    - langfuse.metadata.
  kind:
    - key: langfuse.observation.type
      values: {generation: model, embedding: model, tool: tool, agent: agent, chain: chain, span: chain, '%': step}
  session: [langfuse.session.id]
  call_id: [langfuse.observation.metadata.tool_call_id]
  response_model: [langfuse.observation.model.name]
  # Its own `input` and `output` leave out every other count. A provider's names keep that provider's meaning.
  input_omits_cache:
    - {key: &details langfuse.observation.usage_details, path: input, gives: 'yes'}
    - {key: *details, path: cache_read_input_tokens, gives: 'yes'}
  output_omits_reasoning: [{key: *details, path: output, gives: 'yes'}]
  input_tokens: [{key: *details, pattern: '"(?:input|input_tokens|prompt_tokens)": ?(\d+)'}]
  output_tokens: [{key: *details, pattern: '"(?:output|output_tokens|completion_tokens)": ?(\d+)'}]
  total_tokens: [{key: *details, path: total}, {key: *details, path: total_tokens}]
  cache_read_tokens: [{key: *details, pattern: '"(?:input_)?(?:flex_)?cache(?:_read|d)(?:_input)?(?:_tokens)?": ?(\d+)'}]
  cache_write_tokens: [{key: *details, path: input_cache_creation}, {key: *details, path: cache_creation_input_tokens}]
  cache_write_5m_tokens: [{key: *details, path: input_cache_creation_5m}, {key: *details, path: input_ephemeral_5m_input_tokens}]
  cache_write_1h_tokens: [{key: *details, path: input_cache_creation_1h}, {key: *details, path: input_ephemeral_1h_input_tokens}]
  reasoning_tokens: [{key: *details, pattern: '"(?:output_)?(?:flex_)?reasoning(?:_tokens)?": ?(\d+)'}]
  audio_input_tokens: [{key: *details, path: input_audio}]
  cost: [{key: &costs langfuse.observation.cost_details, path: total}]
  input_cost: [{key: *costs, path: input}]
  output_cost: [{key: *costs, path: output}]
  failed: [{key: langfuse.observation.level, is: error}]
  error_message: [langfuse.observation.status_message]

MLflow:
  metadata: [mlflow.traceTag.]
  kind:
    - key: mlflow.spanType
      values:
        {llm: model, chat_model: model, embedding: model, tool: tool, agent: agent, workflow: workflow, '%': chain}
  call_id: [{key: tool_call_id, scope: mlflow%}]
  model: [mlflow.llm.model]
  provider: [mlflow.llm.provider]
  input_tokens: [{key: &usage mlflow.chat.tokenUsage, path: input_tokens}]
  output_tokens: [{key: *usage, path: output_tokens}]
  total_tokens: [{key: *usage, path: total_tokens}]
  cache_read_tokens: [{key: *usage, path: cache_read_input_tokens}]
  cache_write_tokens: [{key: *usage, path: cache_creation_input_tokens}]
  cost: [{key: mlflow.llm.cost, path: total_cost}]

LiteLLM:
  metadata: [litellm.metadata., metadata.]
  kind: [{key: (name), is: raw_gen_ai_request, gives: copy}]
  cache_read_tokens: [{key: metadata.usage_object, pattern: 'cached_tokens.: ?(\d+)'}]
  cache_write_tokens: [{key: metadata.usage_object, pattern: 'cache_creation_input_tokens.: ?(\d+)'}]
  reasoning_tokens: [{key: metadata.usage_object, pattern: 'reasoning_tokens.: ?(\d+)'}]
  cost: [gen_ai.cost.total_cost, litellm.cost.total, llm.response.cost]

Logfire, on a provider's SDK:
  model: [{key: request_data, path: model}]
  input_tokens: [{key: response_data, path: usage.prompt_tokens}, {key: response_data, path: usage.input_tokens}]
  output_tokens: [{key: response_data, path: usage.completion_tokens}, {key: response_data, path: usage.output_tokens}]
  input_omits_cache: [{key: response_data, path: usage.cache_read_input_tokens, gives: 'yes'}]
  cache_read_tokens:
    - {key: response_data, path: usage.cache_read_input_tokens}
    - {key: response_data, path: usage.prompt_tokens_details.cached_tokens}
  cache_write_tokens: [{key: response_data, path: usage.cache_creation_input_tokens}]
  reasoning_tokens: [{key: response_data, path: usage.completion_tokens_details.reasoning_tokens}]

Anthropic SDK:
  kind: [{key: (name), is: anthropic.%count_tokens, gives: step}]
  title: [{key: (name), is: anthropic.%tool_runner, gives: ''}]
  cache_write_5m_tokens: [anthropic.usage.cache_creation.ephemeral_5m_input_tokens]
  cache_write_1h_tokens: [anthropic.usage.cache_creation.ephemeral_1h_input_tokens]

OpenLLMetry:
  metadata: [traceloop.association.properties.]
  kind:
    # It puts a second, empty agent span above or beside each graph.
    - {key: gen_ai.provider.name, is: langgraph, span: invoke_agent %, gives: step}
    - {key: traceloop.span.kind, values: {agent: agent, workflow: workflow, tool: tool, task: step}}
    - {key: llm.request.type, gives: model}
  # A task's span can be named by its prompt.
  title: [traceloop.entity.name, {key: traceloop.span.kind, is: task, gives: ''}]
  input_omits_cache: [{key: (name), is: bedrock.converse%, scope: opentelemetry.instrumentation.bedrock, gives: 'yes'}]
  total_tokens: [llm.usage.total_tokens]
  reasoning_tokens: [llm.usage.reasoning_tokens]
  failed: [{key: gen_ai.task.status, is: failure}]

OpenInference:
  kind:
    - {key: (name), is: handoff%, scope: '%.openai_agents', gives: step}
    # Its LangChain instrumentation takes anything with "agent" in its name for one.
    - {key: tool.name, scope: openinference.%.langchain, gives: tool}
    - {key: openinference.span.kind, is: agent, scope: '%.langchain', gives: chain}
    - key: openinference.span.kind
      values: {llm: model, embedding: model, tool: tool, agent: agent, chain: chain, '%': step}
  agent: [agent.name]
  tool: [tool.name]
  call_id: [tool.id]
  response_model: [llm.response.model_name, embedding.model_name]
  model: [llm.request.model_name, {key: llm.invocation_parameters, path: model}]
  provider: [llm.provider]
  input_tokens: [llm.token_count.prompt]
  output_tokens: [llm.token_count.completion]
  total_tokens: [llm.token_count.total]
  cache_read_tokens: [llm.token_count.prompt_details.cache_read]
  cache_write_tokens: [llm.token_count.prompt_details.cache_write]
  reasoning_tokens: [llm.token_count.completion_details.reasoning]
  cost: [llm.cost.total]
  input_cost: [llm.cost.prompt]
  output_cost: [llm.cost.completion]

OpenTelemetry, with the spellings that others gave its names:
  metadata: ['', 'metadata:']
  kind:
    - key: gen_ai.operation.name
      values:
        invoke_agent: agent
        invoke_workflow: workflow
        execute_tool: tool
        chat: model
        text_completion: model
        generate_content: model
        embeddings: model
    - {key: mcp.method.name, is: tools/call, gives: tool}
    - {key: gen_ai.operation.name, gives: other}
    - {key: gen_ai.tool.name, gives: tool}
  agent: [gen_ai.agent.name]
  agent_id: [gen_ai.agent.id, agent.id]
  title: [gen_ai.workflow.name]
  tool: [gen_ai.tool.name]
  call_id: [gen_ai.tool.call.id, gen_ai.response.id]
  service: [service.name]
  session: [gen_ai.conversation.id, session.id]
  response_model: [gen_ai.response.model, llm.model_name]
  model: [gen_ai.request.model, llm.request.model, llm.model, model, model_name]
  provider:
    # OpenAI's library gives its own name, whoever it calls.
    - {key: server.address, pattern: '(?:^|\.)(openrouter|groq|together|fireworks|deepseek|cerebras|mistral|perplexity)\.(?:ai|com|xyz)$'}
    - gen_ai.provider.name
    - gen_ai.system
    - llm.system
  input_tokens: [gen_ai.usage.input_tokens, gen_ai.usage.prompt_tokens, llm.usage.prompt_tokens]
  output_tokens: [gen_ai.usage.output_tokens, gen_ai.usage.completion_tokens, llm.usage.completion_tokens]
  total_tokens: [gen_ai.usage.total_tokens]
  cache_read_tokens:
    - gen_ai.usage.cache_read.input_tokens
    - gen_ai.usage.cache_read_input_tokens
    - gen_ai.usage.cache_read_tokens
    - gen_ai.usage.cached_input_tokens
    - gen_ai.usage.cached_tokens
    - gen_ai.usage.input_tokens.cached
    - gen_ai.usage.input_tokens_details.cached_tokens
    - gen_ai.usage.prompt_tokens_details.cached_tokens
    - gen_ai.usage.details.cache_read_tokens
    - gen_ai.usage.details.cache_read_input_tokens
    - gen_ai.usage.details.cached_tokens
    - gen_ai.usage.details.cached_content_tokens
  cache_write_tokens:
    - gen_ai.usage.cache_write.input_tokens
    - gen_ai.usage.cache_creation.input_tokens
    - gen_ai.usage.cache_write_input_tokens
    - gen_ai.usage.cache_creation_input_tokens
    - gen_ai.usage.cache_write_tokens
    - gen_ai.usage.cache_creation_tokens
    - gen_ai.usage.input_tokens.cache_write
    - gen_ai.usage.prompt_tokens_details.cache_creation_tokens
    - gen_ai.usage.details.cache_write_tokens
    - gen_ai.usage.details.cache_creation_input_tokens
  cache_write_1h_tokens: [gen_ai.usage.cache_creation.ephemeral_1h_input_tokens]
  reasoning_tokens:
    - gen_ai.usage.reasoning.output_tokens
    - gen_ai.usage.reasoning_tokens
    - gen_ai.usage.output_tokens.reasoning
    - gen_ai.usage.output_tokens_details.reasoning_tokens
    - gen_ai.usage.completion_tokens_details.reasoning_tokens
    - gen_ai.usage.details.reasoning_tokens
    - gen_ai.usage.details.thoughts_tokens
  cost: [operation.cost, gen_ai.usage.cost, gen_ai.usage.total_cost]
  failed: [error.type]
  error_type: [error.type]
  exception: [exception.type]
  error_message: [exception.message, error.message]
  http_status: [http.response.status_code]
{% endset %}
{{ return(fromyaml(table)) }}
{% endmacro %}
