import { anthropic } from "@ai-sdk/anthropic";
import { OpenTelemetry } from "@ai-sdk/otel";
import { registerTelemetry } from "ai";
import * as common from "./common.mjs";

const provider = await common.tracerProvider();
registerTelemetry(new OpenTelemetry({ runtimeContext: true }));
await common.runVercel(anthropic("claude-sonnet-4-5"), (functionId, runtimeContext) => ({
  runtimeContext,
  telemetry: { functionId, includeRuntimeContext: { tenant_id: true, session_id: true, user_id: true } },
}));
await provider.shutdown();
