import { afterAll, beforeAll, describe, it } from "vitest";
import type { Driver } from "./driver.js";
import { aiSdk, langChain, openAiAgents } from "./framework-drivers.js";
import { meaning } from "./meaning.js";
import { cli, fetchAdapter, library, proxy, service } from "./own-drivers.js";
import { requests } from "./requests.js";
import type { Interface } from "./scenario.js";
import { buildStage } from "./stage.js";
import { summaries } from "./summaries.js";

const DRIVERS: Record<Interface, Driver> = {
  library,
  CLI: cli,
  proxy,
  fetch: fetchAdapter,
  "AI SDK": aiSdk,
  LangChain: langChain,
  "OpenAI Agents": openAiAgents,
  service,
};

describe.each(Object.keys(DRIVERS) as Interface[])("%s", (through) => {
  let stage: Awaited<ReturnType<typeof buildStage>>;
  beforeAll(async () => {
    stage = await buildStage(DRIVERS[through]);
  });
  afterAll(() => stage.close());

  for (const { name, setup = "budget", except, run } of [...requests, ...meaning, ...summaries]) {
    if (!except?.[through]) it(name, async () => run(await stage.scene(setup)));
  }
});
