import { openai } from "@ai-sdk/openai";
import { embed } from "ai";
import * as common from "./common.mjs";

const provider = await common.tracerProvider();
await common.runVercel(openai("gpt-4o"), common.experimentalTelemetry);
await embed({
  model: openai.embedding("text-embedding-3-small"),
  value: common.prompt("embedding"),
  ...common.experimentalTelemetry("helpdesk"),
});
await provider.shutdown();
