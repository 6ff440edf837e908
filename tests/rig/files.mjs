// Reading and deleting files that a running hub may be making, replacing or removing at that very moment.

import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isInUse } from "./system.mjs";
import { until } from "./waiting.mjs";

/** The file's content, or `undefined` if there is no such file. Without an `encoding` the content is a Buffer. */
export function readIfPresent(path, encoding) {
  try {
    return readFileSync(path, encoding);
  } catch (error) {
    if (error.code === "ENOENT") return undefined;
    throw error;
  }
}

/**
 * The content of each file under `folder`, by the file's path.
 * Each byte is one character, so any file can be searched.
 */
export function readFilesUnder(folder) {
  const contents = new Map();
  for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true })) {
    if (!entry.isFile()) continue;
    const path = join(entry.parentPath, entry.name);
    const content = readIfPresent(path, "latin1");
    if (content !== undefined) contents.set(path, content);
  }
  return contents;
}

/** The paths of the files under `folder` that hold an ASCII text. */
export function filesContaining(folder, text) {
  const paths = [];
  for (const [path, content] of readFilesUnder(folder)) {
    if (content.includes(text)) paths.push(path);
  }
  return paths;
}

/** Deletes a folder. If a process makes a new file there meanwhile, or still has one open, it tries again. */
export function deleteFolder(folder) {
  return until(`${folder} to be deleted`, () => {
    try {
      rmSync(folder, { recursive: true, force: true });
      return true;
    } catch (error) {
      if (error.code === "ENOTEMPTY" || isInUse(error)) return false;
      throw error;
    }
  });
}
