import { type DestinationStream, destination } from "pino";

/** A file or descriptor for a server's log. One that cannot be written holds its lines back, and no request. */
export const logFile = (dest: string | number): DestinationStream =>
  destination({ dest, sync: true, mode: 0o600 }).on("error", () => undefined);
