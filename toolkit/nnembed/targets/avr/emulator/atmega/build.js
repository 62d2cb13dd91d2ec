// Run by hatch_build.py, with the bundle's path as its argument.
import { buildSync } from "esbuild";

buildSync({ entryPoints: ["chip.js"], bundle: true, globalName: "atmega", outfile: process.argv[2] });
