// Bundles each emulator with its library, and puts the library's licence beside it.
// hatch_build.py runs this where the libraries are installed, with the package's folder as its argument.
import { buildSync } from "esbuild";
import { copyFileSync } from "node:fs";
import { resolve } from "node:path";

const EMULATORS = [
  { folder: "targets/avr/emulator", library: "avr8js" },
];

const inPackage = (...parts) => resolve(process.argv[2], ...parts);

for (const { folder, library } of EMULATORS) {
  buildSync({
    entryPoints: [inPackage(folder, "javascript/chip.js")],
    outfile: inPackage(folder, "bundle/bundle.js"),
    bundle: true,
    globalName: "emulator",
    nodePaths: [resolve("node_modules")],
    // rp2350js exports only whole chips, so its parts are reached by their files.
    alias: { shared: inPackage("kits/virtual/javascript"), rp2350js: resolve("node_modules/rp2350js/dist/esm") },
    minifyWhitespace: true, // This also drops the comments that would hold the builder's paths.
  });
  copyFileSync(`node_modules/${library}/LICENSE`, inPackage(folder, "bundle/LICENSE"));
}
