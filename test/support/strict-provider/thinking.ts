import { blocksOf, type Node } from "../rules/wire.js";
import { extend } from "./prompt.js";
import { seal, unseal } from "./seal.js";
import type { Block, Received } from "./types.js";

/** What a signature remembers of the request that it answered. */
type Claims = {
  id: string;
  model: string;
  /** System, tools and earlier messages, apart from their thinking. */
  prefix: string;
  /** The thinking block just before, and how many there were in all. */
  previous?: string;
  depth: number;
  /** Thinking blocks in the same response. */
  siblings: number;
};

export const BINDING_BETA = "thinking-binding-controls-2026-08-01";
const UNBOUND_MODELS = /claude-(?:3|(?:opus|sonnet|haiku)-4|(?:opus|sonnet|fable|mythos)-5(?!-\d(?!\d)))/;
const INVALID = "Invalid `signature` in `thinking` block";
const STALE = `${INVALID}. The block is bound to a different conversation. Remove the block, or set \`thinking.block_binding.prefix_mismatch_behavior\` to "drop_block".`;

const isThinking = ({ type }: Node) => type === "thinking" || type === "redacted_thinking";
const claimsOf = (node: Node) => unseal<Claims>(node.thinking ?? "", node.signature ?? node.data);

export const bindingOf = ({ body }: Received) =>
  (body.thinking as { block_binding?: { prefix_mismatch_behavior?: string } } | undefined)?.block_binding;

/** Walks the prompt as A13-A17 describe, and signs what comes next. */
export function reviewThinking(request: Received, blocks: (Block & { path?: string })[]) {
  const { model, history } = request;
  const drops = bindingOf(request)?.prefix_mismatch_behavior === "drop_block";
  const faults: string[] = [];
  const dropped: (string | undefined)[] = [];
  const kept: string[] = [];
  let prefix = "";

  const staleness = (claims: Claims) => {
    if (UNBOUND_MODELS.test(model)) return undefined;
    if (claims.prefix !== prefix) return "A14";
    // A gap changes the block before; a block that returns changes that or the depth.
    if (kept.length > claims.depth || (kept.length > 0 && claims.previous !== kept.at(-1))) return "A15";
  };

  for (const block of blocks) {
    if (!isThinking(block.node)) {
      prefix = extend(prefix, block);
      continue;
    }
    const claims = claimsOf(block.node);
    if (!claims) faults.push(`A13 ${block.path}: ${INVALID}`);
    if (claims?.model !== model) continue;
    const rule = staleness(claims);
    if (!rule) kept.push(claims.id);
    else if (drops) dropped.push(block.path);
    else faults.push(`${rule} ${block.path}: ${STALE}`);
  }

  const at = history.findLastIndex(({ role }) => role === "assistant");
  const latest = blocksOf(history[at]?.content).filter(isThinking);
  if (latest.some((node) => (claimsOf(node)?.siblings ?? 0) > latest.length)) {
    faults.push(
      `A13 messages.${at}.content.0: \`thinking\` or \`redacted_thinking\` blocks in the latest assistant message cannot be modified.`,
    );
  }

  function sign(thinking: string, id: string, siblings: number) {
    const claims: Claims = { id, model, prefix, previous: kept.at(-1), depth: kept.length, siblings };
    kept.push(id);
    return seal(thinking, claims);
  }
  return { faults, dropped, sign };
}
