// The catalogue of the kinds of job.
import { get } from "../shell/api.js";
import { prose } from "../shell/dom.js";
import { me } from "../shell/session.js";

const known = new Map();

// Its examples depend on who asks.
export async function kindNamed(name) {
  const key = `${me.id} ${name}`;
  if (!known.has(key)) known.set(key, await get(`/v1/kinds/${name}`, { exact: true }));
  return known.get(key);
}

export const allKinds = async () => (await get("/v1/kinds", { exact: true })).items;
export const summary = (kind) => prose(kind.description.split("\n\n")[0]);
