// Who sold a security, from Temporal's TypeScript client. No Python and no HTTP server take part.
//
//     npm install
//     TEMPORAL_ADDRESS=127.0.0.1:7233 npm start -- AAPL 2024Q1 [COLLECTION]
//
// `tidegraph status --json` gives the address, and `tidegraph schemas graphQuery` every field.
import { randomUUID } from "node:crypto";
import { Client, Connection, WorkflowFailedError } from "@temporalio/client";

type Trader = { name: string; shares: number; accessions: string[] };
type GraphQuery = (input: {
  collection: string;
  kind: "rotation";
  node: string;
  period?: string;
}) => Promise<{ data: { sellers: Trader[]; buyers: Trader[] } }>;

const [node, period, collection = "default"] = process.argv.slice(2);
const connection = await Connection.connect({ address: process.env.TEMPORAL_ADDRESS });
const client = new Client({ connection, namespace: process.env.TEMPORAL_NAMESPACE ?? "default" });

try {
  const { data } = await client.workflow.execute<GraphQuery>("graphQuery", {
    taskQueue: process.env.TIDEGRAPH_TASK_QUEUE ?? "tidegraph",
    workflowId: `rotation-${randomUUID()}`,
    args: [{ collection, kind: "rotation", node, period }],
  });
  for (const { name, shares, accessions } of data.sellers) {
    console.log(`${name} sold ${shares.toLocaleString("en-US")} shares (${accessions.join(", ")})`);
  }
} catch (error) {
  if (!(error instanceof WorkflowFailedError)) throw error;
  console.error(error.cause?.message);
  process.exitCode = 1;
} finally {
  await connection.close();
}
