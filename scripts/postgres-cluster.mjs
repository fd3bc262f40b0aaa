// A throwaway PostgreSQL server on loopback, from the binaries that are installed.
import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import {
  chownSync,
  existsSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import pg from "pg";

const DEBIAN = "/usr/lib/postgresql";

/** The folder of the server's programs, if there is one. Debian keeps it off the PATH. */
export function postgresBinaries() {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];
  return [...versions.map((version) => join(DEBIAN, version, "bin")), ...process.env.PATH.split(delimiter)].find(
    (folder) => ["initdb", "postgres"].every((program) => existsSync(join(folder, program))),
  );
}

/** PostgreSQL refuses to run as root. */
function owner() {
  if (process.getuid() !== 0) return { uid: process.getuid(), gid: process.getgid() };
  const id = (flag) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

async function answers(url) {
  const client = new pg.Client(url).on("error", () => undefined);
  return client.connect().then(
    () => client.end().then(() => true),
    () => false,
  );
}

/** Starts a cluster that is removed by `remove`, or when this process exits. */
export async function startCluster() {
  const binaries = postgresBinaries();
  if (!binaries) throw new Error("PostgreSQL is not installed: found no initdb");
  const folder = mkdtempSync(join(tmpdir(), "keepfold-postgres-"));
  const [data, log, passwordFile] = ["data", "log", "password"].map((name) => join(folder, name));
  const [password, port, user] = [randomUUID(), await freePort(), owner()];
  const url = `postgres://postgres:${password}@127.0.0.1:${port}/postgres`;
  const as = { ...user, cwd: folder };
  let server;

  const discard = () => {
    server?.kill("SIGQUIT");
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  };
  process.once("exit", discard);
  chownSync(folder, user.uid, user.gid);
  writeFileSync(passwordFile, password, { mode: 0o644 });
  const flags = ["--username=postgres", "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync"];
  execFileSync(join(binaries, "initdb"), [...flags, `--pwfile=${passwordFile}`, data], { ...as, stdio: "pipe" });
  const output = openSync(log, "a");
  const running = () => server.exitCode === null && server.signalCode === null;

  async function start() {
    const settings = ["-D", data, "-h", "127.0.0.1", "-p", String(port), "-k", "", "-N", "300"];
    server = spawn(join(binaries, "postgres"), settings, { ...as, stdio: ["ignore", output, output] });
    while (!(await answers(url))) {
      if (!running()) throw new Error(`PostgreSQL did not start:\n${readFileSync(log, "utf8").slice(-2000)}`);
      await setTimeout(50);
    }
  }

  /** Ends the server with no checkpoint and no goodbye, so the next start has to recover. */
  async function crash() {
    if (running() && server.kill("SIGQUIT")) await once(server, "exit");
  }

  async function remove() {
    await crash();
    process.off("exit", discard);
    discard();
  }

  await start();
  return { url, start, crash, remove };
}
