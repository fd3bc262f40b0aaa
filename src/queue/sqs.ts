import { KeepfoldError } from "../error.js";
import { Consumers } from "./consumers.js";
import { type Delivery, pull } from "./pull.js";
import type { Queue } from "./queue.js";

// The most that SQS allows.
const WAIT_SECONDS = 20;
const BATCH = 10;

/** SQS refuses a few characters that JSON allows, and emulators refuse more. */
const toJson = (body: unknown) =>
  JSON.stringify(body).replace(/[\ud800-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16)}`);

/** Where the queue at `url` is served. A host that names no region, such as an emulator's, takes `AWS_REGION`. */
export function locate(url: string): { endpoint: string; region: string } {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (!parsed || !/^https?:$/.test(parsed.protocol) || parsed.pathname === "/")
    throw new KeepfoldError("INVALID_OPTION", "a queue is a URL such as https://sqs.REGION.amazonaws.com/ACCOUNT/NAME");
  if (parsed.pathname.endsWith(".fifo"))
    throw new KeepfoldError("INVALID_OPTION", "the SQS queue must be a standard one, not FIFO");
  const named = /(?:^|\.)([a-z]{2,4}(?:-[a-z]+)+-\d+)\./.exec(parsed.hostname)?.[1];
  return { endpoint: parsed.origin, region: named ?? (process.env.AWS_REGION || "us-east-1") };
}

/** A standard SQS queue. Credentials come from the AWS SDK's usual sources. */
export async function sqsQueue(QueueUrl: string, onError: (error: unknown) => void): Promise<Queue> {
  const where = locate(QueueUrl);
  const sdk = await import("@aws-sdk/client-sqs").catch((cause: unknown) => {
    throw new KeepfoldError("UNAVAILABLE", "SQS needs one more package: npm install @aws-sdk/client-sqs", { cause });
  });
  const client = new sdk.SQS({
    ...where,
    useQueueUrlAsEndpoint: false,
    requestHandler: {
      connectionTimeout: 5000,
      requestTimeout: (WAIT_SECONDS + 10) * 1000,
      throwOnRequestTimeout: true,
    },
  });
  const consumers = new Consumers();

  async function receive(most: number, abortSignal: AbortSignal): Promise<Delivery[]> {
    const { Messages = [] } = await client.receiveMessage(
      { QueueUrl, MaxNumberOfMessages: Math.min(most, BATCH), WaitTimeSeconds: WAIT_SECONDS },
      { abortSignal },
    );
    return Messages.map(({ Body = "", ReceiptHandle }) => ({
      json: Body,
      remove: () => client.deleteMessage({ QueueUrl, ReceiptHandle }),
    }));
  }

  return {
    async send(body) {
      await client.sendMessage({ QueueUrl, MessageBody: toJson(body) });
    },
    consume: async (handle, { concurrency }) =>
      consumers.start((signal) => pull({ receive, handle, concurrency, signal, onError })),
    async close() {
      await consumers.stop();
      client.destroy();
    },
  };
}
