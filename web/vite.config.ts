import { defineConfig } from "vite";

export default defineConfig({
  build: {
    outDir: "../src/plugloom/server/static",
    emptyOutDir: true,
    assetsInlineLimit: 0, // the content security policy allows no data: address
    license: { fileName: "LICENSES.md" },
    reportCompressedSize: false,
    rolldownOptions: {
      checks: { moduleLevelDirective: false },
      // Libraries change rarely, so apart from our code they add little to the repository's history.
      output: { codeSplitting: { groups: [{ name: "libraries", test: /node_modules/, tags: ["$initial"] }] } },
    },
  },
});
