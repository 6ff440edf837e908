import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".cache/"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: "error", "prefer-const": "error" } },
  // These pass functions to a page, to be run there.
  { files: ["browser/**", "window/**"], languageOptions: { globals: globals.browser } },
];
