import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { timed } from "./time.mjs";

export const MAIN = "dist/cli/main.js";

export const runNode = (...args) =>
  execFileSync(process.execPath, args, { maxBuffer: 2 ** 30, stdio: "pipe" }).toString();

/** Probes that time a whole process. */
export const command = (...args) => timed(() => runNode(MAIN, ...args));
export const program = (code, ...args) => timed(() => runNode("--input-type=module", "-e", code, ...args));

/** The floor of a command that reads a request: a process that loads the tokenizer, and parses and tokenises the file. */
export const tokeniseFile = (file) =>
  program(
    `import { readFileSync } from "node:fs";
    import { tokenise } from "./bench/support/tokens.mjs";
    tokenise(JSON.parse(readFileSync(process.argv[1], "utf8")).messages);`,
    file,
  );

/** Runs `use(url, pid)` while a command of keepfold's serves on a free loopback port. */
export async function serving(args, use, env = {}) {
  const child = spawn(process.execPath, [MAIN, ...args, "--port", "0"], {
    stdio: ["ignore", "pipe", "ignore"],
    env: { ...process.env, ...env },
  });
  const exited = once(child, "exit");
  try {
    const url = await new Promise((resolve, reject) => {
      createInterface(child.stdout).on("line", (line) => {
        const url = /listening on (\S+)/.exec(line)?.[1];
        if (url) resolve(url);
      });
      exited.then(() => reject(new Error(`keepfold ${args[0]} did not start.`)));
    });
    return await use(url, child.pid);
  } finally {
    child.kill();
    await exited;
  }
}
