// A network's layers: a table for each, with a row for each unit. See fields.js.
import { el, row } from "../shell/dom.js";
import { button, field as labelled } from "../shell/forms.js";
import { box, grid, group, menu, title } from "./fields.js";
import { valueAt } from "./paths.js";

const [USUAL_WIDTH, MOST_TYPED_UNITS] = [2, 16];
const numbers = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index);
const blankLayer = (width) => ({ weights: Array(width).fill("") });

// The layers that the value has: the student's own first, and then the question's, perhaps narrower.
function layersIn(field, value) {
  const given = Array.isArray(value) ? value : [];
  const mayBeLeftOut = field.layers.length === 2 && field.layers[0].at_most && !field.layers[0].recurrent;
  const extra = Math.min(Math.max(given.length - field.layers.length, 0), field.extra_layers);
  const own = numbers(1, extra).map((depth) => ({ isExtra: true, at_most: true, biases: true, units: numbers(1, MOST_TYPED_UNITS).map((unit) => `h${depth}_${unit}`) }));
  const layers = [...own, ...field.layers.slice(mayBeLeftOut && given.length === 1 ? 1 : 0)];
  const used = (layer, depth) => (layer.at_most ? layer.units.slice(0, valueAt(given, [depth, "weights"])?.length || undefined) : layer.units);
  return { mayBeLeftOut, extra, layers: layers.map((layer, depth) => ({ ...layer, most: layer.units.length, units: used(layer, depth) })) };
}

export function layers(field, path, form) {
  const { mayBeLeftOut, extra, layers: all } = layersIn(field, form.at(path));
  const reshape = (change, depth) => form.reshape(path, change, [...path, depth]);
  const without = (depth) => reshape((given) => given.filter((_, own) => own !== depth), depth);
  const withLayer = (depth, width) => reshape((given) => [...given.slice(0, depth), blankLayer(width), ...given.slice(depth)], depth);
  const widthMenu = (layer, depth) => {
    const resized = (given) => withWidth(given, depth, Number(node.value));
    const options = numbers(1, layer.most).map((width) => el("option", { selected: width === layer.units.length && "" }, String(width)));
    const node = el("select", { input: () => form.reshape(path, resized) }, options);
    return labelled("Units", node);
  };
  const layerTable = (layer, depth) => {
    const [own, before] = [[...path, depth], all[depth - 1]?.units ?? field.inputs];
    const back = layer.recurrent ? layer.units : [];
    const cells = (unit, y) => [
      ...before.map((source, x) => box([...own, "weights", y, x], form, `Weight from ${source} to ${unit}`)),
      ...back.map((source, x) => box([...own, "recurrent", y, x], form, `Weight from ${source} a step before to ${unit}`)),
      ...(layer.biases ? [box([...own, "biases", y], form, `Bias of ${unit}`)] : []),
    ];
    const columns = [...before.map((name) => `from ${name}`), ...back.map((name) => `from last ${name}`), ...(layer.biases ? ["bias"] : [])];
    const name = depth === all.length - 1 ? "Output layer" : all.length > 2 ? `Hidden layer ${depth + 1}` : "Hidden layer";
    const settings = row(
      layer.at_most && widthMenu(layer, depth),
      layer.isExtra && labelled("Activation", menu([...own, "activation"], form, null, field.activations.map((value) => ({ value, label: value })))),
      (layer.isExtra || (mayBeLeftOut && layer.at_most)) && button("Remove this layer", () => without(depth), { class: "quiet" }),
    );
    return group(name, layer.at_most && settings, grid(columns, layer.units.map((unit, y) => [`to ${unit}`, cells(unit, y)])));
  };
  const lacksItsLayer = all.length < field.layers.length;
  const add = () => withLayer(extra, lacksItsLayer ? field.layers[0].units.length : USUAL_WIDTH);
  const adding = (lacksItsLayer || extra < field.extra_layers) && row(button("Add a hidden layer", add));
  return el("div", { class: "layers" }, group(title(field), all.map(layerTable), adding));
}

function withWidth(given, depth, width) {
  given[depth].weights = numbers(1, width).map((unit) => given[depth].weights[unit - 1] ?? "");
  return given;
}
