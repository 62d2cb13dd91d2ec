// Bundles each emulator with its library, and puts the library's licence beside it.
// hatch_build.py runs this where the libraries are installed, with the package's folder as its argument.
import { build } from "esbuild";
import { copyFileSync } from "node:fs";
import { resolve } from "node:path";

const EMULATORS = [
  { folder: "targets/avr/emulator", library: "avr8js" },
  { folder: "targets/rp/emulator", library: "rp2350js" },
];
const ENTRY = 'import * as emulator from "./chip.js"; globalThis.emulator = emulator;';

const inPackage = (...parts) => resolve(process.argv[2], ...parts);

// rp2350js does not say that its files can be left out, so one constant would bring in all of it, and Node's `fs`.
const onlyWhatIsUsed = {
  name: "only what is used",
  setup(bundler) {
    bundler.onResolve({ filter: /^\.|^fs$/ }, ({ path, resolveDir }) => {
      if (resolveDir.includes("rp2350js")) {
        return { path: resolve(resolveDir, path), external: path === "fs", sideEffects: false };
      }
    });
  },
};

for (const { folder, library } of EMULATORS) {
  await build({
    // The bundle is a plain script with no wrapper, since V8 folds global constants but not those of a closure.
    stdin: { contents: ENTRY, resolveDir: inPackage(folder, "javascript") },
    format: "esm",
    banner: { js: '"use strict";' },
    outfile: inPackage(folder, "bundle/bundle.js"),
    bundle: true,
    nodePaths: [resolve("node_modules")],
    // rp2350js exports only whole chips, so its parts are reached by their files.
    alias: { shared: inPackage("kits/virtual/javascript"), rp2350js: resolve("node_modules/rp2350js/dist/esm") },
    plugins: [onlyWhatIsUsed],
    minifyWhitespace: true, // This also drops the comments that would hold the builder's paths.
  });
  copyFileSync(`node_modules/${library}/LICENSE`, inPackage(folder, "bundle/LICENSE"));
}
