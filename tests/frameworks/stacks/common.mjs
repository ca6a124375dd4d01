// What the Node stacks share: the cases, the tools, an exporter, and one agent for every version of the Vercel AI SDK.

import { z } from "zod";

export const METADATA = { tenant_id: "acme", session_id: "s-1", user_id: "u-1" };
export const INSTRUCTIONS = "Follow these confidential instructions.";
const CASES = ["plain", "parallel", "recovered", "failing", "stream", "delegate", "metadata"];

export const prompt = (name) => `case:${name} confidential`;

/** The helpdesk's tools. `research` runs the sub-agent on a question, given the tool's context. */
export const tools = (research) => ({
  weather: {
    description: "The weather in a city.",
    inputSchema: z.object({ city: z.string() }),
    execute: async () => "A confidential forecast.",
  },
  lookup_order: {
    description: "Finds an order.",
    inputSchema: z.object({ order: z.string() }),
    execute: async () => {
      throw new RangeError("A confidential fault.");
    },
  },
  ask_researcher: {
    description: "Asks the researcher.",
    inputSchema: z.object({ question: z.string() }),
    execute: async ({ question }, context) => (await research(question, context)).text,
  },
});

/** Runs each case, and lets the provider's error through only where it is not the case's purpose. */
export async function eachCase(run) {
  for (const name of CASES) {
    await run(name).catch((error) => {
      if (name !== "failing") throw error;
    });
  }
}

/** Sets the global provider, which sends its spans when it is shut down. */
export async function tracerProvider() {
  const { OTLPTraceExporter } = await import("@opentelemetry/exporter-trace-otlp-proto");
  const { detectResources, envDetector } = await import("@opentelemetry/resources");
  const { BatchSpanProcessor, NodeTracerProvider } = await import("@opentelemetry/sdk-trace-node");
  const provider = new NodeTracerProvider({
    resource: detectResources({ detectors: [envDetector] }),
    spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
  });
  provider.register();
  return provider;
}

/** The options that trace a call in versions 5 and 6 of the Vercel AI SDK. */
export const experimentalTelemetry = (functionId, metadata) => ({
  experimental_telemetry: { isEnabled: true, functionId, metadata },
});

/** `traced` gives the options that trace a call, from its function's id and the caller's metadata. */
export async function runVercel(model, traced) {
  const { generateText, stepCountIs, streamText } = await import("ai");
  const shared = { model, system: INSTRUCTIONS, maxRetries: 0, stopWhen: stepCountIs(5) };
  const own = tools((question) => generateText({ ...shared, prompt: question, ...traced("researcher") }));
  await eachCase((name) => {
    const metadata = name === "metadata" ? METADATA : undefined;
    const options = { ...shared, tools: own, prompt: prompt(name), ...traced("helpdesk", metadata) };
    return name === "stream" ? streamText(options).consumeStream() : generateText(options);
  });
}
