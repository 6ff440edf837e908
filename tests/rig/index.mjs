// What most end-to-end tests import. tests/README.md has an example.

export { ERAS, MODERN, errorTextOf, metaKey, textOf } from "./client.mjs";
export { scratchHome, serving } from "./home.mjs";
export { Hub } from "./hub.mjs";
export { freePort, isRunning, untilGone } from "./processes.mjs";
export { PATCHBAY, python, real, sdkServer, TESTS } from "./programs.mjs";
export { FORM, ROOTS, SAMPLING, VISIT_URL } from "./questions.mjs";
export { APP_DATA, IS_WINDOWS } from "./system.mjs";
export { withTimeout, until } from "./waiting.mjs";
