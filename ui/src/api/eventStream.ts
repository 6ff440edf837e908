/** Reads the hub's server-sent events, each of which is one `data:` line. `EventSource` cannot send a token. */
export async function readEventStream(body: ReadableStream<Uint8Array>, receive: (data: string) => void) {
  const reader = body.getReader();
  const decoder = new TextDecoder();
  let partial = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = decoder.decode(chunk.value, { stream: true }).split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data:")) receive(line.slice("data:".length).trim());
  }
}
