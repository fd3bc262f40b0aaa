import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { describe, onTestFinished } from "vitest";

/** A server on which tests may create databases. Without one, the PostgreSQL tests are skipped. */
export const POSTGRES = process.env.KEEPFOLD_TEST_POSTGRES;

export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "keepfold-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

async function onServer(statement: string): Promise<void> {
  const client = new pg.Client(POSTGRES);
  await client.connect();
  await client.query(statement).finally(() => client.end());
}

/** The location of a new, empty database that is removed when the test ends. */
export async function freshDatabase(dialect: "sqlite" | "postgres"): Promise<string> {
  if (dialect === "sqlite") return join(scratchFolder(), "keepfold.db");
  const name = `keepfold_${randomUUID().replaceAll("-", "")}`;
  await onServer(`create database ${name}`);
  onTestFinished(() => onServer(`drop database ${name} with (force)`));
  return Object.assign(new URL(POSTGRES ?? ""), { pathname: name }).href;
}

/** Runs one suite on both databases. */
export function onEachDatabase(suite: (fresh: () => Promise<string>, dialect: "sqlite" | "postgres") => void): void {
  describe("on SQLite", () => suite(() => freshDatabase("sqlite"), "sqlite"));
  describe.skipIf(!POSTGRES)("on PostgreSQL", () => suite(() => freshDatabase("postgres"), "postgres"));
}
