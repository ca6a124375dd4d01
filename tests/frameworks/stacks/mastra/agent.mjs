import { anthropic } from "@ai-sdk/anthropic";
import { Mastra } from "@mastra/core";
import { Agent } from "@mastra/core/agent";
import { createTool } from "@mastra/core/tools";
import { Observability } from "@mastra/observability";
import { OtelExporter } from "@mastra/otel-exporter";
import * as common from "./common.mjs";

const shared = { model: anthropic("claude-sonnet-4-5"), instructions: common.INSTRUCTIONS, maxRetries: 0 };
const researcher = new Agent({ ...shared, id: "researcher", name: "researcher" });
// Without the tool's tracing context, the researcher would start a trace of its own.
const research = (question, { tracingContext }) => researcher.generate(question, { tracingContext });
const tools = Object.entries(common.tools(research));
const helpdesk = new Agent({
  ...shared,
  id: "helpdesk",
  name: "helpdesk",
  tools: Object.fromEntries(tools.map(([id, tool]) => [id, createTool({ id, ...tool })])),
});
const exporter = new OtelExporter({
  provider: { custom: { endpoint: process.env.OTEL_EXPORTER_OTLP_ENDPOINT, protocol: "http/protobuf" } },
  signals: { logs: false },
});
const mastra = new Mastra({
  agents: { helpdesk, researcher },
  logger: false,
  observability: new Observability({ configs: { otel: { serviceName: "mastra", exporters: [exporter] } } }),
});

await common.eachCase(async (name) => {
  if (name === "stream") return (await helpdesk.stream(common.prompt(name))).consumeStream();
  const options = name === "metadata" ? { tracingOptions: { metadata: common.METADATA } } : {};
  return helpdesk.generate(common.prompt(name), options);
});
await mastra.shutdown();
