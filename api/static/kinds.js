// What the catalogue's JSON Schemas say about a job's parameters and result.
import { get } from "./shell/api.js";
import { el, folded, prose, soft } from "./shell/dom.js";

const known = new Map();

export async function kindNamed(name) {
  if (!known.has(name)) known.set(name, await get(`/v1/kinds/${name}`, { exact: true }));
  return known.get(name);
}

export const summary = (kind) => prose(kind.description.split("\n\n")[0]);

// The plain schemas that a reference or a union stands for.
function variants(schema, root) {
  if (schema.$ref) return variants(root.$defs[schema.$ref.split("/").pop()], root);
  return (schema.anyOf ?? schema.oneOf)?.flatMap((each) => variants(each, root)) ?? [schema];
}

function fieldsOf(object, schema, root) {
  const fits = ({ properties }) =>
    properties && Object.entries(object).every(([name, value]) => properties[name] && (properties[name].const ?? value) === value);
  return variants(schema, root).find(fits)?.properties;
}

// A job stores its parameters with every default filled in, which buries what was asked.
export function withoutDefaults(value, root, schema = root) {
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) {
    const items = variants(schema, root).find((each) => each.items)?.items;
    return items ? value.map((item) => withoutDefaults(item, root, items)) : value;
  }
  const fields = fieldsOf(value, schema, root);
  if (!fields) return value;
  const isDefault = (name, item) => JSON.stringify(item) === JSON.stringify(fields[name].default);
  const entries = Object.entries(value)
    .filter(([name, item]) => !isDefault(name, item))
    .map(([name, item]) => [name, withoutDefaults(item, root, fields[name])]);
  return Object.fromEntries(entries.filter(([name, item]) => !isDefault(name, item)));
}

// Each field's meaning, choices and default. Fields that hold objects unfold in turn.
export function parameterGuide(root, { properties, required = [] } = root) {
  const entry = ([name, schema]) => {
    const forms = variants(schema, root).flatMap((each) => (each.items ? variants(each.items, root) : each));
    const choices = forms.flatMap((each) => each.enum ?? each.const ?? []);
    const objects = forms.filter((each) => each.properties);
    const title = (each) => (each.properties.type?.const ? ["Type ", el("code", {}, each.properties.type.const)] : "Its fields");
    const notes = [
      schema.description,
      choices.length > 0 && `One of ${choices.map((choice) => `\`${choice}\``).join(", ")}.`,
      required.includes(name) && "Required.",
      schema.default != null && !objects.length && `By default \`${JSON.stringify(schema.default)}\`.`,
    ];
    const meaning = prose(notes.filter(Boolean).join(" ") || "Optional.");
    const inner = objects.map((each) => folded(title(each), () => [each.description && soft(summary(each)), parameterGuide(root, each)]));
    return [el("dt", {}, el("code", {}, name)), el("dd", {}, meaning, inner)];
  };
  return el("dl", { class: "guide" }, Object.entries(properties).filter(([, field]) => !field.const).map(entry));
}

// By name, for the fields of the result that have a description.
export function meanings(result, root) {
  const fields = Object.entries(fieldsOf(result, root, root) ?? {});
  return fields.filter(([name, field]) => field.description && result[name] != null).map(([name, field]) => [name, field.description]);
}
