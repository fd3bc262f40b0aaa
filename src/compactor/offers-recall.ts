import type { Envelope } from "../formats/envelope.js";
import { RECALL_TOOL } from "../plan/shorten.js";
import { asObject } from "../transcript/json.js";

/** Whether the request declares the recall tool, in the spelling of any format. */
export function offersRecall({ format, body }: Envelope): boolean {
  return format
    .preamble(body)
    .schemas.flat()
    .map(asObject)
    .flatMap((tool) => tool.functionDeclarations ?? tool.function_declarations ?? tool.function ?? tool)
    .some((declaration) => asObject(declaration).name === RECALL_TOOL);
}
