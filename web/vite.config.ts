import { defineConfig } from "vite";

export default defineConfig({
  build: {
    outDir: "../src/plugloom/server/static",
    emptyOutDir: true,
    assetsInlineLimit: 0, // the content security policy allows no data: address
    license: { fileName: "LICENSES.md" },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1500, // all is loaded at once, as a part that came later would be missing while the host is away
    rolldownOptions: {
      checks: { moduleLevelDirective: false },
      // Libraries change rarely, so apart from our code they add little to the repository's history.
      output: { codeSplitting: { groups: [{ name: "libraries", test: /node_modules/, tags: ["$initial"] }] } },
    },
  },
});
