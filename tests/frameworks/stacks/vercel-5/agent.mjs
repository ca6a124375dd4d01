import { anthropic } from "@ai-sdk/anthropic";
import * as common from "./common.mjs";

const provider = await common.tracerProvider();
await common.runVercel(anthropic("claude-sonnet-4-5"), common.experimentalTelemetry);
await provider.shutdown();
