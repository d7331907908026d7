// The editor of a value, derived from its JSON Schema: a `node`, and `read`, which gives the value or undefined.
//
// A `place` says where the value stands: its `path`, `label`, `hint` and `default`, and the `context`, which has
// the `root` schema, the stored `datasets` and `models`, and `isUsual(path)`.
// Controls are named by path, which puts the service's errors beside them. Those that only shape the form have
// a # in their names. All state is in controls, and so a draft restores it.
import { el, fill, prose, row, signs } from "../shell/dom.js";
import { button, checkbox, field, flag, input, select } from "../shell/forms.js";
import { heading } from "../values.js";
import { isObject, stringify, withDigits } from "./json.js";
import { cellTypes, isSame, variants } from "./schema.js";
import { truthTable } from "./truth-table.js";
import * as typed from "./typed.js";

const BUILT_IN = ["xor", "and-2", "or-2", "majority-11", "parity-4", "restaurant", "restaurant-300"];
const NAMES_A_MODEL = ["model", "start_from"];
const LONGEST_NAME = 200;

const sentence = (description) => description && signs(description.replace(/\s+/g, " "));
const constant = (value, label = { true: "yes", false: "no", null: "not set" }[value] ?? String(value)) =>
  ({ label, key: stringify(value), constant: value, fits: (given) => isSame(given, value) });

// The ways in which a field's value can be given.
function formatsOf(name, schema, context) {
  const all = variants(schema, context.root);
  const isPlain = (each) => !each.enum && each.const === undefined && ["number", "integer", "string"].includes(each.type);
  const types = all.filter(isPlain).map((each) => each.type);
  const isDataset = all.some((each) => each.title === "InlineDataset");
  const isText = types.join() === "string";
  const stored = isDataset ? context.datasets : isText && NAMES_A_MODEL.includes(name) ? context.models : null;
  const other = isDataset ? { label: "A built-in problem, or an id", caption: "Name or id", suggestions: BUILT_IN, help: `Such as \`${BUILT_IN.slice(0, 6).join("`, `")}\`.` } : { label: "An id" };
  const rest = (each) => {
    if (each.type === "null") return [];
    if (each.enum || each.const !== undefined) return (each.enum ?? [each.const]).map((value) => constant(value));
    if (each.type === "boolean") return [constant(true), constant(false)];
    if (each.title === "InlineDataset") return inlineDataset(each, context);
    if (each.properties) return objectFormat(each, context);
    return each.items ? listFormat(each.items, context) : typed.json();
  };
  return [
    all.some((each) => each.type === "null") && constant(null),
    stored?.map(([id, label]) => constant(id, label)),
    types.length > 0 && (isText && name === "truth_table" ? truthTable : typed.value(types, stored && other)),
    all.filter((each) => !isPlain(each)).map(rest),
  ].flat(2).filter(Boolean);
}

function listFormat(items, context) {
  const { root } = context;
  const [item, ...others] = variants(items, root);
  if (cellTypes(items, root)) return item.maxLength > LONGEST_NAME ? typed.sentences() : typed.list(cellTypes(items, root));
  if (item.items) return cellTypes(item.items, root) ? typed.rows(cellTypes(item.items, root)) : typed.json();
  const columns = Object.entries(item.properties ?? {}).map(([name, schema]) => [name, cellTypes(schema, root)]);
  if (!columns.length) return typed.json();
  if (!others.length && columns.every(([, types]) => types)) return typed.records(columns);
  const fits = (all) => Array.isArray(all) && all.every((each) => formatsOf("", items, context).some((format) => format.fits(each)));
  return { label: "A list", fits, build: (place, value) => repeated(place, items, value ?? place.default ?? []) };
}

function inlineDataset({ properties }, context) {
  const points = typed.labelledRows();
  const names = formatsOf("features", properties.features, context);
  return {
    label: "Points typed as rows",
    caption: "Points",
    isText: true,
    fits: (set) => isObject(set) && Object.keys(set).every((name) => name in properties) && points.fits(set) && names.some((format) => format.fits(set.features ?? null)),
    build(place, set) {
      const rows = points.build(place, set);
      const features = editorOf({ context, path: `${place.path}.features`, label: "Names of the features", hint: "By default x1, x2 and so on." }, "features", properties.features, set?.features);
      return { node: [rows.node, features.node], read: () => ({ ...rows.read(), features: features.read() }) };
    },
  };
}

export function objectFormat(schema, context) {
  const { properties, "x-alternatives": alternatives } = schema;
  const fitsField = ([name, value]) => Object.hasOwn(properties, name) && formatsOf(name, properties[name], context).some((format) => format.fits(value));
  const isOneAlternative = (object) => {
    const own = chosenGroup(alternatives, object);
    return alternatives.groups.flat().every((name) => own.includes(name) || !object[name]);
  };
  return {
    label: properties.type?.const ?? "as set below",
    isObject: true,
    fits: (object) => isObject(object) && Object.entries(object).every(fitsField) && (!properties.type?.const || "type" in object) && (!alternatives || isOneAlternative(object)),
    build: (place, object) => fields(place, schema, object ?? {}),
  };
}

const chosenGroup = ({ groups }, object) => groups.find(([lead]) => object[lead]) ?? groups[0];

// An object's fields. Those that are seldom set are folded away, and of alternatives only the chosen one shows.
function fields({ path, context }, { properties, required = [], "x-alternatives": alternatives }, object) {
  const groups = alternatives?.groups ?? [];
  const parts = Object.entries(properties).map(([name, schema]) => {
    if (schema.const !== undefined) return { name, read: () => schema.const };
    const isLead = groups.some(([lead]) => lead === name);
    const isNeeded = isLead || required.includes(name);
    const place = { context, path: `${path}.${name}`, label: heading(name), hint: sentence(schema.description), default: schema.default, isLead, isNeeded };
    const { node, read } = editorOf(place, name, schema, object[name]);
    return { name, node: el("div", {}, node), read, isOpen: isNeeded || object[name] != null || context.isUsual(place.path) };
  });
  const folded = parts.filter(({ node, isOpen }) => node && !isOpen);
  if (folded.length === parts.length) folded.length = 0;
  const open = parts.filter((part) => part.node && !folded.includes(part)).sort((a, b) => required.includes(b.name) - required.includes(a.name));
  const nodes = open.map(({ node }) => node);
  // It opens when a draft fills something in.
  const more = el("details", { class: "more", input: () => (more.open = true) }, el("summary", {}, "More settings"), folded.map(({ node }) => node));
  if (alternatives) {
    const chooser = select(`${path}#alternative`, groups.map(([lead]) => [lead, heading(lead)]), chosenGroup(alternatives, object)[0]);
    const show = () => {
      const own = groups[chooser.selectedIndex];
      for (const { name, node } of parts) node.hidden = groups.flat().includes(name) && !own.includes(name);
      more.hidden = folded.every(({ node }) => node.hidden);
    };
    chooser.addEventListener("input", show);
    show();
    nodes.splice(open.findIndex(({ name }) => groups.flat().includes(name)), 0, field(alternatives.title, chooser));
  }
  const entries = () => parts.filter(({ node }) => !node?.hidden).map(({ name, read }) => [name, read()]);
  return { node: [nodes, folded.length > 0 && more], read: () => Object.fromEntries(entries().filter(([, value]) => value !== undefined)) };
}

const group = ({ label, hint }, ...nodes) => el("fieldset", { class: "group" }, el("legend", {}, label), hint && el("div", { class: "hint" }, prose(hint)), nodes);

function editorOf(place, name, schema, value) {
  const all = formatsOf(name, schema, place.context);
  // The field that leads an alternative is given by being chosen.
  const formats = all.filter((format) => !(place.isLead && [null, false].includes(format.constant)));
  const given = formats.filter((format) => format.constant !== null);
  if (given.length === 1 && given[0].isText) return given[0].build(place, value);
  if (formats.map(({ key }) => key).join() === "true,false") {
    const node = checkbox(place.label, place.path, value ?? place.default, place.hint);
    return { node, read: () => unlessDefault(node.querySelector("input").checked, place) };
  }
  if (formats.length > 1) return choice(place, formats, value);
  const { node, read } = formats[0].build(place, value);
  const unlessEmpty = (object) => (place.isNeeded || !isObject(object) || Object.keys(object).length ? object : undefined);
  return { node: group(place, node), read: () => unlessEmpty(read()) };
}

const unlessDefault = (value, place) => (value === null || isSame(value, place.default) ? undefined : value);

// A menu of formats, with the chosen one's editor under it.
function choice(place, formats, value) {
  const keyOf = (format) => format.key ?? format.label;
  const first = formats.find((format) => (value ?? place.default) !== undefined && format.fits(value ?? place.default)) ?? formats[0];
  const name = formats.some((format) => format.isText) ? `${place.path}#format` : place.path;
  const chooser = select(name, formats.map((format) => [keyOf(format), format.label]), keyOf(first));
  const chosen = () => formats[chooser.selectedIndex] ?? first;
  const [below, built] = [el("div", { class: "chosen" }), new Map()];
  const show = () => {
    const format = chosen();
    const inner = { context: place.context, path: place.path, label: format.caption ?? `${place.label}, as ${format.label.replace(/^[A-Z](?![A-Z])/, (letter) => letter.toLowerCase())}` };
    if (format.build && !built.has(format)) built.set(format, format.build(inner, format === first ? value : undefined));
    fill(below, built.get(format)?.node);
  };
  chooser.addEventListener("input", show);
  show();
  const holder = field(place.label, chooser, place.hint);
  // A group tells a screen reader whose fields these are.
  if (formats.some((format) => format.isObject)) for (const [key, text] of [["role", "group"], ["aria-label", place.label]]) below.setAttribute(key, text);
  return { node: [holder, below], read: () => (chosen().build ? built.get(chosen()).read() : unlessDefault(chosen().constant, place)) };
}

// A list of objects, such as layers or models, to add to and remove from.
function repeated(place, schema, values) {
  const noun = place.label.replace(/s$/, "");
  const count = input(`${place.path}#count`, { type: "hidden", value: values.length });
  const holder = el("div");
  let items = [];
  const item = (value, index) => {
    const label = `${noun} ${index + 1}`;
    const { node, read } = editorOf({ context: place.context, path: `${place.path}[${index}]`, label, isNeeded: true }, "", schema, value);
    return { read, node: el("div", { class: "item" }, node, button(`Remove ${label.toLowerCase()}`, () => remove(index), { class: "quiet" })) };
  };
  const resize = (length) => {
    count.value = length;
    count.dispatchEvent(new Event("input", { bubbles: true }));
  };
  const show = () => {
    items = Array.from({ length: count.value }, (_, index) => items[index] ?? item(undefined, index));
    fill(holder, items.map(({ node }) => node));
  };
  // The later items are built anew, since their paths change.
  function remove(index) {
    pointOut(holder, () => {
      const later = withDigits(items.slice(index + 1).map(({ read }) => read()));
      items = [...items.slice(0, index), ...later.map((value, offset) => item(value, index + offset))];
      resize(items.length);
      add.focus();
    });
  }
  const add = button(`Add ${/^[AEIOU]/.test(noun) ? "an" : "a"} ${noun.toLowerCase()}`, () => {
    resize(items.length + 1);
    items.at(-1).node.querySelector("[name]").focus();
  });
  items = values.map(item);
  count.addEventListener("input", show);
  show();
  return { node: [count, holder, row(add)], read: () => unlessDefault(items.map(({ read }) => read()), place) };
}

// Does something that reads editors. If one cannot be read, it says so there and gives false.
export function pointOut(node, act) {
  try {
    act();
    return true;
  } catch (error) {
    const control = [...node.querySelectorAll("[name]")].find(({ name }) => name === error.faults?.[0].field);
    if (!control) throw error;
    if (!control.hasAttribute("aria-invalid")) flag(control, error.message);
    control.focus();
    return false;
  }
}
