import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream";
import type { TestContext } from "node:test";
import type { Provider } from "./provider.ts";

/** Forwards to a test's provider with its token added, for a client that can't send one. */
export async function withToken(test: TestContext, provider: Provider): Promise<URL> {
  const server = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, ...provider.headers };
    const forwarded = request(provider.endpoint, { method: incoming.method, headers });
    forwarded.on("error", () => outgoing.destroy());
    forwarded.on("response", (response) => {
      outgoing.writeHead(response.statusCode ?? 502, response.headers);
      pipeline(response, outgoing, () => forwarded.destroy());
    });
    incoming.pipe(forwarded);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close().closeAllConnections());
  const front = new URL(provider.endpoint);
  front.port = String((server.address() as AddressInfo).port);
  return front;
}
