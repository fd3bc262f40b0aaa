import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";
import { createService } from "../src/service/index.js";
import { prose, say, toRequest, user } from "./support/conversation.js";
import { onEachDatabase, scratchFolder } from "./support/databases.js";

const built = (path: string) => fileURLToPath(new URL(`../dist/${path}`, import.meta.url));
const run = (cwd: string, args: string) =>
  spawnSync(process.execPath, [built("cli/main.js"), ...args.split(" ")], { cwd, env: {}, encoding: "utf8" });

function folderWith(...names: string[]): string {
  const folder = scratchFolder();
  for (const name of names) {
    const turns = Array.from({ length: 20 }, (_, at) => [
      say(`${name}${at} \x1b[2J ${prose(at, 300)}`),
      user("Go on."),
    ]);
    writeFileSync(join(folder, name), JSON.stringify(toRequest("openai-chat", [user("Help."), ...turns.flat()])));
  }
  return folder;
}

onEachDatabase((fresh) => {
  it("searches, reads and lists what `compact --db` stored", async () => {
    const [folder, db] = [folderWith("ann", "bob"), `--db ${await fresh()}`];
    expect(run(folder, `recall list ${db}`)).toMatchObject({ status: 1, stderr: expect.stringContaining("NOT_FOUND") });
    expect(run(folder, `compact ann --budget 2k --fold ann.fold ${db}`).status).toBe(0);
    const [ref] = run(folder, `recall search ann3 ${db}`).stdout.split(" ");
    expect(run(folder, `recall read ${ref} ${db}`).stdout).toMatch(/^ann3 +\[2J/);

    run(folder, `compact bob --budget 2k ${db}`);
    expect(run(folder, `recall search ann3 ${db}`).status).toBe(2);
    expect(JSON.parse(run(folder, `recall search ann3 --fold ann.fold --json ${db}`).stdout).hits).toHaveLength(1);
    const [bob] = JSON.parse(run(folder, `recall list --json ${db}`).stdout).histories;
    expect(run(folder, `recall read ${ref} --history ${bob.id} ${db}`).status).toBe(1);
  });

  it("searches and reads a session of the service, for its tenant alone", async () => {
    const [folder, db] = [scratchFolder(), await fresh()];
    const service = await createService({ db });
    await service.tenant("acme").openSession("s", { agent: "a", subject: "b", user: "c" });
    await service.tenant("acme").append("s", { messages: [{ role: "user", content: "invoice 4471" }] });
    await service.close();
    expect(run(folder, `recall search 4471 --session s --tenant acme --db ${db}`).stdout).toBe(
      "0  user\n  invoice 4471\n",
    );
    expect(run(folder, `recall read 0 --session s --tenant acme --db ${db}`).stdout).toBe("invoice 4471\n");
    expect(run(folder, `recall read 0 --session s --db ${db}`).status).toBe(1);
  });
});

it("creates no database, and writes to no other file", () => {
  const folder = folderWith("ann");
  const before = readFileSync(join(folder, "ann"), "utf8");
  for (const args of ["list", "search x --session s", "read 1 --db sub/x.db", "list --db ann"]) {
    expect(run(folder, `recall ${args}`).status).toBe(1);
  }
  expect(run(folder, "compact ann --budget 2k --db x.db -o x.db").status).toBe(2);
  expect(readdirSync(folder)).toEqual(["ann"]);
  expect(readFileSync(join(folder, "ann"), "utf8")).toBe(before);
});

it("is not loaded with the library", () => {
  const code = `await import(${JSON.stringify(built("index.js"))})`;
  const { stderr } = spawnSync(process.execPath, ["--input-type=module", "-e", code], {
    env: { NODE_DEBUG: "esm" },
    encoding: "utf8",
    maxBuffer: 1e8,
  });
  expect(stderr).toContain("compactor/engine.js");
  expect(stderr).not.toMatch(/node_modules\/(?:kysely|better-sqlite3|pg)\//);
});
