// A session of the official TypeScript client on each transport. `run` starts it.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

const [url, command, cluster, skills] = process.argv.slice(2);
const transports = {
  http: () => new StreamableHTTPClientTransport(new URL(url)),
  stdio: () => new StdioClientTransport({ command, env: { ES_HOST: cluster, ES_SKILLS: skills }, stderr: "ignore" }),
};
setTimeout(() => assert.fail("no answer or notification came"), 120_000).unref();

for (const [name, transport] of Object.entries(transports)) {
  const client = new Client({ name: "proof", version: "0" });
  const changed = new Promise((resolve) => client.setNotificationHandler(ToolListChangedNotificationSchema, resolve));
  await client.connect(transport());
  assert.ok((await client.listTools()).tools.some((tool) => tool.name === "search"));

  // The client checks this against the tool's output schema.
  assert.ok((await client.callTool({ name: "list_indices" })).structuredContent);
  assert.equal((await client.callTool({ name: "test_error_handling" })).isError, true);

  const added = `typescript_${name}`;
  const text = readFileSync(`${skills}/test_simple_text.toml`, "utf8");
  writeFileSync(`${skills}/${added}.toml`, text.replace("test_simple_text", added));
  await changed;
  assert.match((await client.callTool({ name: added })).content[0].text, /^version: /);
  await client.close();
  console.log(`TypeScript client, ${name}: ok`);
}
