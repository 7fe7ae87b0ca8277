import { readdirSync, readFileSync } from "node:fs";

import js from "@eslint/js";
import globals from "globals";

// A widget's scripts are joined into one, so each sees what the others declare.
const widgetNames = readdirSync("dtwlib/widgets/static")
  .filter((file) => file.endsWith(".js"))
  .flatMap((file) => [
    ...readFileSync(`dtwlib/widgets/static/${file}`, "utf8").matchAll(
      /^(?:async )?(?:function|const|class) (\w+)/gm,
    ),
  ])
  .map(([, name]) => [name, "readonly"]);

export default [
  { ignores: [".*/", "_build/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser, sourceType: "script" },
    rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" },
  },
  {
    files: ["eslint.config.js", "live/page/**/*.js", "dtwlib/widgets/static/kernel.js"],
    languageOptions: { sourceType: "module" },
  },
  {
    files: ["**/*.mjs"],
    languageOptions: { globals: globals.node, sourceType: "module" },
  },
  {
    files: ["dtwlib/widgets/static/*.js"],
    languageOptions: { globals: { COLORS: "readonly", ...Object.fromEntries(widgetNames) } },
    rules: {
      "no-redeclare": ["error", { builtinGlobals: false }],
      "no-unused-vars": ["error", { vars: "local" }],
    },
  },
];
