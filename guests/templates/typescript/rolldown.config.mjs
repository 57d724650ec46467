export default {
  // The host provides these modules.
  external: [/^hookhost:/],
  transform: {
    // Keeps the helper's console. jco would put in Node's, which needs an import that hookhost lacks.
    define: { console: "globalThis.console" },
    // jco supplies these two under their bare names only, and some packages go through globalThis.
    inject: {
      "globalThis.TextEncoder": ["jco:text-encoding", "TextEncoder"],
      "globalThis.TextDecoder": ["jco:text-encoding", "TextDecoder"],
    },
  },
  // jco's own module looks for them on globalThis before it defines them, which a const forbids.
  output: { topLevelVar: true },
};
