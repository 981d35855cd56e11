// Serves dist/ on loopback: `node serve.js [PORT]`.

import { createServer } from "node:http";
import { join } from "node:path";
import sirv from "sirv";
import { root } from "./tools.js";

const port = Number(process.argv[2] ?? process.env.PORT ?? 8080);
const files = sirv(join(root, "dist"), { dev: true });
const server = createServer((request, response) => {
  files(request, response, () => {
    response.writeHead(404, { "Content-Type": "text/plain" });
    response.end("There is no such page. If ./dev run is still building the manual, try again when it has finished.\n");
  });
});
server.on("error", (error) => {
  console.error(`cannot serve the playground: ${error.message}; set PORT to use another port`);
  process.exit(1);
});
server.listen(port, "127.0.0.1", () => {
  const address = /** @type {import("node:net").AddressInfo} */ (server.address());
  console.log(`The playground is at http://127.0.0.1:${String(address.port)}/`);
});
