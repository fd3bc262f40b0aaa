import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { KeepfoldError, messageOf } from "../error.js";

export interface Address {
  readonly host: string;
  /** 0 takes any free port. */
  readonly port: number;
}

export interface Listening {
  readonly url: string;
  /** Takes no more connections, and resolves when the requests in progress have been answered. */
  close(): Promise<void>;
}

export const isLoopback = (host: string): boolean => /^(?:localhost|::1|\[::1\]|127(?:\.\d{1,3}){3})$/i.test(host);

const authority = (host: string, port: number) => `${host.includes(":") ? `[${host}]` : host}:${port}`;

export async function listen(
  app: { fetch(request: Request): Response | Promise<Response> } | RequestListener,
  { host, port }: Address,
): Promise<Listening> {
  const answer = typeof app === "function" ? app : getRequestListener(app.fetch, { overrideGlobalObjects: false });
  let inProgress = 0;
  // Node would wait for clients to give up their kept-alive connections.
  const hangUpIfDone = () => !server.listening && inProgress === 0 && server.closeAllConnections();
  // Longer than the minute for which load balancers commonly reuse a connection.
  const server = createServer({ keepAliveTimeout: 65_000 }, (request, response) => {
    inProgress++;
    response.once("close", () => {
      inProgress--;
      hangUpIfDone();
    });
    if (!server.listening) response.setHeader("Connection", "close");
    void answer(request, response);
  });

  await once(server.listen(port, host), "listening").catch((cause: NodeJS.ErrnoException) => {
    const why = cause.code === "EADDRINUSE" ? "the port is in use" : messageOf(cause);
    throw new KeepfoldError("UNAVAILABLE", `cannot listen on ${authority(host, port)}: ${why}`, { cause });
  });
  const bound = server.address() as AddressInfo;
  return {
    url: `http://${authority(bound.address, bound.port)}`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        hangUpIfDone();
      }),
  };
}
