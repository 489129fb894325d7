// Casts rays down on a table in Jolt or Rapier, which is set up from its sidecar alone.
// Usage: node node_rays.mjs FOLDER_WITH_NODE_MODULES TABLE < [[x, z], ...]
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const [packages, path] = process.argv.slice(2);
const { preset, engine } = JSON.parse(readFileSync(`${path}.json`));
const heights = new Float32Array(new Uint8Array(readFileSync(path)).buffer);
const { sky, points } = JSON.parse(readFileSync(0));

async function load(name) {
  const found = createRequire(pathToFileURL(`${packages}/`)).resolve(name);
  return (await import(pathToFileURL(found))).default;
}

async function jolt() {
  const Jolt = await (await load("jolt-physics"))();
  const settings = new Jolt.HeightFieldShapeSettings();
  settings.mSampleCount = engine.mSampleCount;
  settings.mBitsPerSample = engine.mBitsPerSample;
  settings.mOffset.Set(...engine.mOffset);
  settings.mScale.Set(...engine.mScale);
  settings.mHeightSamples.resize(heights.length);
  Jolt.HEAPF32.set(heights, Jolt.getPointer(settings.mHeightSamples.data()) / 4);
  const ground = new Jolt.TransformedShape();
  ground.mShape = settings.Create().Get();
  ground.mShapePositionCOM = new Jolt.RVec3(0, 0, 0);
  ground.mShapeRotation = new Jolt.Quat(0, 0, 0, 1);
  const ray = new Jolt.RRayCast();
  ray.mDirection = new Jolt.Vec3(0, -2 * sky, 0);
  return (x, z) => {
    const hit = new Jolt.RayCastResult();
    ray.mOrigin = new Jolt.RVec3(x, sky, z);
    ground.CastRay(ray, hit);
    return hit.mFraction <= 1 ? sky - 2 * sky * hit.mFraction : null;
  };
}

async function rapier() {
  const RAPIER = await load("@dimforge/rapier3d-compat");
  await RAPIER.init();
  const world = new RAPIER.World({ x: 0, y: -9.81, z: 0 });
  const [x, y, z] = engine.scale;
  const field = RAPIER.ColliderDesc.heightfield(engine.nrows, engine.ncols, heights, { x, y, z });
  world.createCollider(field.setTranslation(...engine.translation));
  world.step();
  return (x, z) => {
    const hit = world.castRay(new RAPIER.Ray({ x, y: sky, z }, { x: 0, y: -1, z: 0 }), 2 * sky, true);
    return hit ? sky - hit.timeOfImpact : null;
  };
}

const cast = await { jolt, rapier }[preset]();
console.log(JSON.stringify(points.map(([x, z]) => cast(x, z))));
