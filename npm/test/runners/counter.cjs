// A server for another process to call.

let count = 0;
const server = require("node:http").createServer(({ url }, response) => {
  if (url === "/add") count++;
  if (url === "/reset") count = 0;
  if (url !== "/never") response.end(String(count));
});
server.listen(0, "127.0.0.1", () => process.send(server.address().port));
