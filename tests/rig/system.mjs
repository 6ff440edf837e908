// What differs between Linux, macOS and Windows for a test.

import { join } from "node:path";

export const IS_WINDOWS = process.platform === "win32";

/** Where apps keep their settings, below the user's home folder. */
export const APP_DATA =
  { darwin: "Library/Application Support", win32: "AppData/Roaming" }[process.platform] ?? ".config";

/** Windows cannot start a program, or open a socket, without some of these. */
const WINDOWS_VARIABLES = ["COMSPEC", "PATHEXT", "SYSTEMDRIVE", "SYSTEMROOT", "USERNAME", "WINDIR"];

/** The variables of a user whose home folder is that of the scratch `home`. */
export function userVariables(home) {
  const { PATH } = process.env;
  if (!IS_WINDOWS) return { PATH, HOME: home.path, SHELL: "/bin/sh", LANG: "C.UTF-8" };
  const temporary = home.folder(join("AppData", "Local", "Temp"));
  return {
    ...Object.fromEntries(WINDOWS_VARIABLES.map((name) => [name, process.env[name]])),
    PATH,
    USERPROFILE: home.path,
    APPDATA: home.folder(APP_DATA),
    LOCALAPPDATA: home.folder(join("AppData", "Local")),
    TEMP: temporary,
    TMP: temporary,
  };
}

/** Whether Windows has refused to change a file because some process has it open. */
export function isInUse(error) {
  return IS_WINDOWS && ["EBUSY", "EPERM", "EACCES"].includes(error.code);
}
