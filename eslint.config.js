import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".*/", "**/vendor/"] },
  js.configs.recommended,
  {
    files: ["publish/report/assets/js/*.js"],
    languageOptions: { globals: { ...globals.browser, Plot: "readonly" } },
    rules: {
      eqeqeq: "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      "max-lines": ["error", 220],
      // Text from the lake must never be parsed as markup.
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
      // publish/report/scripts.py joins the modules, and knows only named imports and exported declarations.
      "no-restricted-syntax": [
        "error",
        "ImportDefaultSpecifier",
        "ImportNamespaceSpecifier",
        "ExportDefaultDeclaration",
        "ExportSpecifier",
      ],
    },
  },
];
