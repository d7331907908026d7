// A kind's parameters as fields, or all at once as JSON.
import { el, fill } from "../shell/dom.js";
import { checkbox, invalid } from "../shell/forms.js";
import { objectFormat, pointOut } from "./editors.js";
import { isNested, stringify, withDigits } from "./json.js";
import { json } from "./typed.js";

const PATH = "params";
// These are in view even where no example sets them.
const USUAL = ["hidden", "epochs", "k", "kernel", "max_depth", "weights", "biases", "bias", "on_zero", "update"];

const pathsIn = (value, path) =>
  [path, ...(isNested(value) ? Object.entries(value) : []).flatMap(([name, item]) => pathsIn(item, Array.isArray(value) ? path : `${path}.${name}`))];

// `stored` has the `datasets` and `models` to choose from, each as its id and label. `read` gives JSON text.
export function parameters(kind, given, stored) {
  const exemplified = new Set(Object.values(kind.examples).flatMap((example) => pathsIn(example, PATH)));
  const isUsual = (path) => exemplified.has(path.replace(/\[\d+\]/g, "")) || USUAL.includes(path.split(".").pop());
  const context = { root: kind.params_schema, isUsual, ...stored };
  const asFields = objectFormat(kind.params_schema, context);
  const asJson = json({ help: null });
  const switcher = checkbox("Edit as JSON", "#json", !asFields.fits(given));
  const [tick, holder] = [switcher.querySelector("input"), el("div", { class: "parameters" })];
  let editor;
  const show = (value) => {
    if (!tick.checked && !asFields.fits(value)) throw invalid(PATH, "The fields cannot hold this JSON. Run it as it is to learn what is wrong with it.");
    editor = (tick.checked ? asJson : asFields).build({ context, path: PATH, label: "Parameters, as JSON" }, value);
    fill(holder, editor.node);
  };
  tick.addEventListener("input", () => pointOut(holder, () => show(withDigits(editor.read() ?? {}))) || (tick.checked = !tick.checked));
  show(given);
  return { node: [switcher, holder], read: () => stringify(editor.read() ?? {}) };
}
