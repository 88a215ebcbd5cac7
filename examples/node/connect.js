// Connects to the daemon that the SLICEGATE_ variables name.

import { readFileSync } from "node:fs";
import { isIP } from "node:net";
import { checkServerIdentity } from "node:tls";
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

/** @import { ProtoGrpcType } from "./types/message.js" */

const PROTO_FOLDER = fileURLToPath(new URL("../../proto", import.meta.url));

const definition = loadSync("slicegate/v1/message.proto", {
  includeDirs: [PROTO_FOLDER],
  longs: String, // A Number has 53 bits, and would round most device ids.
  defaults: true,
});
const api = /** @type {ProtoGrpcType} */ (
  /** @type {unknown} */ (grpc.loadPackageDefinition(definition))
);

/** Returns a client, and the metadata that carries the token in each of its calls. */
export function connect() {
  const server = process.env.SLICEGATE_SERVER;
  const token = read("SLICEGATE_TOKEN_FILE");
  if (!server || !token) {
    throw new Error("set SLICEGATE_SERVER to HOST:PORT, and SLICEGATE_TOKEN_FILE");
  }
  const metadata = new grpc.Metadata();
  metadata.set("authorization", `Bearer ${token.toString().trim()}`);
  const host = server.replace(/:\d+$/, "").replace(/^\[|\]$/g, "");
  const client = new api.slicegate.v1.MessageService(server, credentialsFor(host), {
    // Node.js 25 refuses an IP address as TLS's server name. The certificate must still match it.
    ...(isIP(host) && { "grpc.ssl_target_name_override": "slicegate" }),
    "grpc.max_reconnect_backoff_ms": 2_000, // by default, two minutes
    "grpc.keepalive_time_ms": 10_000, // Pings find a daemon that vanished while a stream was quiet.
  });
  return { client, metadata };
}

/** @param {string} host */
function credentialsFor(host) {
  const ca = read("SLICEGATE_CA");
  const certificate = read("SLICEGATE_CLIENT_CERT");
  const loopback = isIP(host) ? host.startsWith("127.") || host === "::1" : host === "localhost";
  if (!ca && !certificate && (loopback || process.env.SLICEGATE_PLAINTEXT === "1")) {
    return grpc.credentials.createInsecure();
  }
  return grpc.credentials.createSsl(ca, read("SLICEGATE_CLIENT_KEY"), certificate, {
    checkServerIdentity: (_, peer) => checkServerIdentity(host, peer),
  });
}

/** @param {string} variable */
function read(variable) {
  const path = process.env[variable];
  return path ? readFileSync(path) : null;
}
