// node node_gltf.mjs PACKAGES FILE: what Khronos's validator and three.js make of a .glb.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const [packages, path] = process.argv.slice(2);
const require = createRequire(pathToFileURL(`${packages}/`));
const three = (name) => import(pathToFileURL(`${packages}/node_modules/three/${name}`));
const bytes = new Uint8Array(readFileSync(path));

const { issues } = await require("gltf-validator").validateBytes(bytes);

const { Box3, Texture } = await three("build/three.module.js");
const { GLTFLoader } = await three("examples/jsm/loaders/GLTFLoader.js");
// Node has no decoder of pictures.
const blankTextures = () => ({ name: "blank", loadTexture: async () => new Texture() });
const { scene } = await new GLTFLoader().register(blankTextures).parseAsync(bytes.buffer, "");
const geometries = new Set();
scene.traverse((each) => each.geometry && geometries.add(each.geometry));
const boxes = scene.children.map((each) => new Box3().setFromObject(each, true));

console.log(JSON.stringify({
  faults: issues.messages.filter((each) => each.severity <= 1),
  geometries: geometries.size,
  boxes: boxes.map((box) => (box.isEmpty() ? null : [box.min.toArray(), box.max.toArray()])),
}));
