// Loads a .glb into three.js and exports it again: node three-export.mjs IN OUT

import { Buffer } from "node:buffer";
import { readFile, writeFile } from "node:fs/promises";
import { argv } from "node:process";
import { Canvas, Image, loadImage } from "@napi-rs/canvas";
import { GLTFExporter } from "three/addons/exporters/GLTFExporter.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

/** As much of a browser's FileReader as the exporter uses. */
class FileReader {
  /** @type {ArrayBuffer | string | null} */
  result = null;

  onloadend() {}

  /** @param {Blob} blob */
  async readAsArrayBuffer(blob) {
    this.result = await blob.arrayBuffer();
    this.onloadend();
  }

  /** @param {Blob} blob */
  async readAsDataURL(blob) {
    const base64 = Buffer.from(await blob.arrayBuffer()).toString("base64");
    this.result = `data:${blob.type};base64,${base64}`;
    this.onloadend();
  }
}

/** @param {Blob} blob */
async function createImageBitmap(blob) {
  return loadImage(await blob.arrayBuffer());
}

// three.js is written for browsers, and Node has none of these.
Object.assign(globalThis, {
  self: globalThis,
  FileReader,
  createImageBitmap,
  ImageBitmap: Image,
  OffscreenCanvas: Canvas,
  HTMLCanvasElement: Canvas,
});

const [source, target] = argv.slice(2);
const { buffer } = new Uint8Array(await readFile(source));
const { scene } = await new GLTFLoader().parseAsync(buffer, "");
const result = await new GLTFExporter().parseAsync(scene, { binary: target.endsWith(".glb") });
const content = result instanceof ArrayBuffer ? Buffer.from(result) : JSON.stringify(result);
await writeFile(target, content);
