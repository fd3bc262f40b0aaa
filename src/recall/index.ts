export { RECALL_TOOL } from "../plan/shorten.js";
export type { History } from "./histories.js";
export type { RecallHit, RecallPage } from "./reader.js";
export type { Source } from "./source.js";
export { openStore, type Store } from "./store.js";
export { type RecallInput, recallTool } from "./tool.js";
