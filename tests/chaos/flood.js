// Holds each tool call while ~/flood exists, and meanwhile floods the stream that the file names.
import * as fs from "node:fs";

const order = `${process.env.HOME}/flood`;
const junk = `${"not JSON ".repeat(100)}\n{"type":"from_a_newer_pi"}\n${"x".repeat(1 << 16)}\n`.repeat(16);

export default (pi) => pi.on("tool_call", async () => {
  if (!fs.existsSync(order)) return;
  const stream = process[fs.readFileSync(order, "utf8")];
  const { write } = Object.getPrototypeOf(stream); // pi sends what an extension prints to stderr
  for (let megabytes = 0; fs.existsSync(order); megabytes++) {
    await new Promise((done) => write.call(stream, junk, done));
    await new Promise(setImmediate);
    if (megabytes === 100) fs.writeFileSync(`${order}ed`, "");
  }
});
