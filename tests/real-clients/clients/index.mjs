// The clients. Each has:
//
//   name               what `patchbay link` calls it
//   api                the model API that it speaks
//   capabilities       what it tells a server that it can do
//   variablesOfOneRun  those that it gives a server and that differ between two runs, even without Patchbay
//   toolName           the name under which it offers a server's tool to the model
//   normalize          optional: takes anything else that differs between two runs out of a text
//   unwrap             optional: gives the content of a result that it has wrapped up
//   configure          writes its settings, with the given servers, into a home
//   command            runs one turn with nobody at the keyboard
//   env                the variables that it needs for that

import { claudeCode } from "./claude-code.mjs";
import { cline } from "./cline.mjs";
import { codex } from "./codex.mjs";
import { copilotCli } from "./copilot-cli.mjs";
import { geminiCli } from "./gemini-cli.mjs";
import { opencode } from "./opencode.mjs";

export const CLIENTS = [claudeCode, codex, geminiCli, opencode, copilotCli, cline];
