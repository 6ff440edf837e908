// One turn with the official servers, described so that it can be compared with a turn in another project.

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { callsFor, writtenFileName } from "./calls.mjs";

/**
 * Runs the turn in a new project. `toolName` gives the name under which the model is offered a server's tool.
 *
 *   tools            all that the model was offered, by name
 *   hasInstructions  whether it was shown the everything server's instructions
 *   results          by the server's name for the tool: `{ content, isError, text }`
 *   writtenIn        the folders of the home in which the written file is
 */
export async function outcomeOfTurn(user, projectName, toolName = user.client.toolName) {
  const { client, home } = user;
  const calls = callsFor(client, projectName);
  const script = calls.map(({ server, tool, args = {} }) => ({ name: toolName(server, tool), args }));
  const transcript = await user.turn(user.newProject(projectName), script);

  // Only this turn's project is replaced, so a result that comes from an earlier one still shows.
  function normalize(value) {
    const text = JSON.stringify(value).replaceAll(home.path, "<home>").replaceAll(projectName, "<project>");
    return JSON.parse(client.normalize?.(text) ?? text);
  }

  const results = {};
  for (const { server, tool } of calls) {
    const result = transcript.results.get(toolName(server, tool));
    if (!result) continue;
    // Gemini CLI names the tool beside an image, and a merged tool has its server in its name.
    const { content, isError } = normalize(JSON.parse(JSON.stringify(result).replaceAll(`${server}__${tool}`, tool)));
    results[tool] = { content, isError, text: textOf(client.unwrap?.(content) ?? content) };
  }

  const folders = [".", ...readdirSync(home.path)];
  const writtenIn = folders.filter((folder) => existsSync(join(home.path, folder, writtenFileName(projectName))));

  return {
    tools: Object.fromEntries(normalize(transcript.tools).map((tool) => [tool.name, tool])),
    hasInstructions: JSON.stringify(transcript.firstRequest).includes("Server Instructions"),
    results,
    writtenIn: normalize(writtenIn),
  };
}

/** The variables in a result of `get-env`, apart from those that the client changes with each run. */
export function variablesIn(result, client) {
  const { text } = result;
  const variables = JSON.parse(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1));
  for (const name of client.variablesOfOneRun) delete variables[name];
  // Patchbay marks each server with this on purpose, to find the processes that it leaves behind.
  delete variables.PATCHBAY_OWNER;
  return variables;
}

function textOf(content) {
  if (typeof content === "string") return content;
  if (Array.isArray(content)) return content.map((block) => block.text ?? "").join("\n");
  return JSON.stringify(content);
}
