import fc from "fast-check";
import { expect, it } from "vitest";
import { brokenScript, healthyScript } from "./arbitraries.js";
import { endsOpen, formats, toRequest } from "./conversation.js";
import { violations } from "./wire-rules.js";

it.each(formats)("healthy scripts are legal in %s", (format) => {
  fc.assert(
    fc.property(healthyScript, (script) => {
      expect(script.length).toBeLessThanOrEqual(40);
      expect(violations(format, toRequest(format, script), { allowOpenEnd: endsOpen(script) })).toEqual([]);
    }),
  );
});

it.each(formats)("broken scripts are refused in %s", (format) => {
  fc.assert(
    fc.property(brokenScript, (script) => {
      expect(script.length).toBeLessThanOrEqual(40);
      expect(violations(format, toRequest(format, script), { allowOpenEnd: true })).not.toEqual([]);
    }),
  );
});
