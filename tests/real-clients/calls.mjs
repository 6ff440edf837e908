// The servers that each client is given, and the calls that the model makes to them.

import { real } from "../rig/index.mjs";

export function officialServers(home) {
  return {
    filesystem: real.filesystem(home.folder("documents")),
    // Only the terminal's venv has this command.
    git: { command: "mcp-server-git", args: [] },
    everything: real.everything(),
  };
}

/** A client's roots replace the folder in the filesystem server's arguments. */
export const allowedFolder = (client) => (client.capabilities.includes("roots") ? "<project>" : "documents");

export const writtenFileName = (projectName) => `written-for-${projectName}.txt`;

/**
 * Each call's result must match `expected`, so that two equal failures do not pass for an unchanged result.
 * There `<home>` stands for the home folder, and `<project>` for the project's name.
 */
export function callsFor(client, projectName) {
  const calls = [
    // This comes first, as it goes wrong if it reaches a server that has just started before the client's roots do.
    {
      server: "filesystem",
      tool: "write_file",
      args: { path: writtenFileName(projectName), content: "Written by the model." },
      expected: /Successfully wrote to written-for-<project>\.txt/,
    },
    {
      server: "filesystem",
      tool: "list_allowed_directories",
      expected: new RegExp(`Allowed directories:.+<home>/${allowedFolder(client)}`, "s"),
    },
    {
      server: "filesystem",
      tool: "read_text_file",
      args: { path: "missing.txt" },
      isError: true,
      expected: new RegExp(`ENOENT.+<home>/${allowedFolder(client)}/missing\\.txt`),
    },
    {
      server: "git",
      tool: "git_status",
      args: { repo_path: "." },
      expected: /On branch <project>\n.+\t<project>\.txt/s,
    },
    { server: "everything", tool: "get-env", expected: /"PROJECT_NAME": ?"<project>"/ },
    { server: "everything", tool: "get-structured-content", args: { location: "Chicago" }, expected: /"humidity":82/ },
    { server: "everything", tool: "get-tiny-image", expected: /The image above is the MCP logo/ },
    { server: "everything", tool: "get-resource-links", args: { count: 1 }, expected: /Here are 1 resource links/ },
    {
      server: "everything",
      tool: "trigger-long-running-operation",
      args: { duration: 0.1, steps: 2 },
      expected: /Long running operation completed/,
    },
  ];
  if (client.capabilities.includes("roots")) {
    calls.push({ server: "everything", tool: "get-roots-list", expected: /URI: file:\/\/<home>\/<project>\n/ });
  }
  // With nobody at the keyboard, a client turns a form down. It never answers a request for sampling, so none is made.
  if (client.capabilities.includes("elicitation")) {
    calls.push({ server: "everything", tool: "trigger-elicitation-request", expected: /User (cancelled|declined)/ });
  }
  return calls;
}

/** The everything server offers each of these tools only to a client that has the capability. */
export const TOOL_FOR_CAPABILITY = {
  roots: "get-roots-list",
  sampling: "trigger-sampling-request",
  elicitation: "trigger-elicitation-request",
};
