// Prints each message as a line of JSON, and resumes where its consumer left off.
// A message may come twice, if this app or the daemon stops between handling and committing it.

import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { status } from "@grpc/grpc-js";
import { connect } from "./connect.js";

/** @import { ServiceError } from "@grpc/grpc-js" */
/** @import { Message__Output } from "./types/slicegate/v1/Message.js" */
/** @import { SubscribeRequest } from "./types/slicegate/v1/SubscribeRequest.js" */
/** @import { SubscribeResponse__Output } from "./types/slicegate/v1/SubscribeResponse.js" */

const USAGE = "usage: node subscribe.js CONSUMER [--no-follow] [--device ID]...";
const TEMPORARY = [
  status.UNAVAILABLE,
  status.CANCELLED,
  status.DEADLINE_EXCEEDED,
  status.RESOURCE_EXHAUSTED,
];

/**
 * Converts an id from the API's decimal string to hex. Unlike Number, BigInt keeps all 64 bits.
 * @param {string} decimal
 */
function idToHex(decimal) {
  return BigInt(decimal).toString(16).padStart(16, "0");
}

/**
 * Converts an id from hex to the decimal string that a request takes.
 * @param {string} hex
 */
function idFromHex(hex) {
  if (!/^[0-9a-f]{16}$/i.test(hex)) {
    throw new Error(`${hex} is not a device id, which has 16 hex digits`);
  }
  return BigInt(`0x${hex}`).toString();
}

/**
 * Your work goes here. Device, key version and counter identify a repeated message.
 * @param {Message__Output} message
 */
async function handle(message) {
  const line = JSON.stringify({
    device_id: idToHex(message.deviceId),
    key_version: message.keyVersion,
    counter: message.counter,
    payload: message.payload.toString("hex"),
  });
  // console.log would hide a failed write, and the message would then be committed.
  await new Promise((resolve, reject) => {
    process.stdout.write(`${line}\n`, (error) => (error ? reject(error) : resolve(null)));
  });
}

/**
 * Reads from the consumer's position until the stream ends or fails.
 * @param {ReturnType<typeof connect>} connection
 * @param {SubscribeRequest} request
 */
async function consume({ client, metadata }, request) {
  const stream = client.subscribe(request, metadata);
  try {
    for await (const response of /** @type {AsyncIterable<SubscribeResponse__Output>} */ (stream)) {
      if (response.dropped !== "0") {
        console.error(`retention removed ${response.dropped} unread messages`);
      }
      for (const message of response.messages) await handle(message);
      // Only now, so that a crash repeats messages and skips none.
      const position = { consumer: request.consumer, cursor: response.cursor };
      await new Promise((resolve, reject) => {
        client.commit(position, metadata, { deadline: Date.now() + 30_000 }, (error) =>
          error ? reject(error) : resolve(null),
        );
      });
    }
  } finally {
    stream.cancel(); // Leaving the loop early does not end the call.
  }
}

async function main() {
  const { values, positionals } = parseArgs({
    options: { "no-follow": { type: "boolean" }, device: { type: "string", multiple: true } },
    allowPositionals: true,
  });
  if (positionals.length !== 1 || !positionals[0]) throw new Error(USAGE);
  const request = {
    consumer: positionals[0],
    stopAtEnd: values["no-follow"],
    deviceIds: values.device?.map(idFromHex),
  };
  const connection = connect();
  for (;;) {
    try {
      return await consume(connection, request);
    } catch (error) {
      const { code, details } = /** @type {ServiceError} */ (error);
      if (!TEMPORARY.includes(code)) throw error;
      console.error(`will try again: ${details}`);
      await sleep(1000);
    }
  }
}

/** @param {Error} error */
function fail(error) {
  console.error(error.message);
  process.exit(1);
}

process.stdout.on("error", fail);
main().catch(fail);
