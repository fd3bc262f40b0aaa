import { redactSecrets } from "../digest/secrets.js";
import { KeepfoldError } from "../error.js";

/**
 * Refuses a credential in any text of a value, saying where it is and never what. The verifier does not do this:
 * the patterns will grow, and a capsule that verified once must always verify.
 */
export function checkSecrets(value: unknown, path = "capsule"): void {
  if (typeof value === "object" && value !== null) {
    for (const [key, item] of Object.entries(value)) checkSecrets(item, `${path}.${key}`);
  }
  if (typeof value !== "string") return;
  const redacted = redactSecrets(value).split("\n");
  const line = value.split("\n").findIndex((each, index) => each !== redacted[index]) + 1;
  if (line > 0) throw new KeepfoldError("CAPSULE_SECRET", `${path}: line ${line} looks like a credential; take it out`);
}
