import { defineConfig } from "vite";

export default defineConfig({
  build: {
    // The oldest webview is that of macOS 13.
    target: ["safari16", "chrome111"],
    // The content security policy takes fonts from files only.
    assetsInlineLimit: 0,
    // The files are read from this computer, so their size matters less than on the web.
    chunkSizeWarningLimit: 800,
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
});
