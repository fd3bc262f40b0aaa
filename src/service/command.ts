import { z } from "zod";
import type { Session } from "./sessions.js";

/** All that a queue carries. The worker finds everything else in the database. */
export const command = z.strictObject({
  kind: z.literal("compact"),
  compactor: z.string(),
  runId: z.uuid(),
  sessionId: z.string(),
  subject: z.string(),
  input: z.strictObject({
    tenant: z.string(),
    agent: z.string(),
    subject: z.string(),
    user: z.string(),
    memoryVersion: z.int(),
  }),
});

export type Command = z.infer<typeof command>;

export function commandFor(run: { id: string; compactor: string; version: number }, session: Session): Command {
  const { id: sessionId, tenant, agent, subject, user } = session;
  const input = { tenant, agent, subject, user, memoryVersion: run.version };
  return { kind: "compact", compactor: run.compactor, runId: run.id, sessionId, subject, input };
}
