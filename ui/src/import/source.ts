import { diagnosis } from "../api/backend";
import { MAX_FILE_BYTES } from "../api/generated";

/** Text to import. `path` is the name of the file that it came from, which hints at its format. */
export type Source = { text: string; path: string | null };

const MEBIBYTE = 1024 * 1024;

/** Reads the one file that was chosen or dropped. */
export async function readSource(files: File[]): Promise<Source> {
  const [file] = files;
  if (!file || files.length > 1) {
    throw diagnosis("usage", `${files.length} files were dropped, and none was read`, "drop one file at a time");
  }
  if (file.size > MAX_FILE_BYTES) {
    const message = `${file.name} is larger than ${MAX_FILE_BYTES / MEBIBYTE} MiB, the limit for a config`;
    throw diagnosis("too_large", message, "check that it is the right file, or paste only its `mcpServers`");
  }
  const bytes = await bytesOf(file);
  const encoding = encodingOf(bytes);
  if (encoding === "utf-8" && bytes.includes(0)) {
    const message = `${file.name} is not a text file, or is UTF-16 without a byte order mark`;
    throw diagnosis("unreadable", message, "choose the config file itself, saved as UTF-8");
  }
  try {
    return { text: new TextDecoder(encoding, { fatal: true }).decode(bytes), path: file.name };
  } catch {
    throw diagnosis("unreadable", `${file.name} is neither UTF-8 nor UTF-16 text`, "save it as UTF-8 and try again");
  }
}

async function bytesOf(file: File): Promise<Uint8Array> {
  try {
    return new Uint8Array(await file.arrayBuffer());
  } catch {
    throw diagnosis("unreadable", `${file.name} cannot be read`, "if it is a folder, choose the config file inside it");
  }
}

/** Windows PowerShell writes UTF-16, with a byte order mark. */
function encodingOf([first, second]: Uint8Array): string {
  if (first === 0xff && second === 0xfe) return "utf-16le";
  if (first === 0xfe && second === 0xff) return "utf-16be";
  return "utf-8";
}
