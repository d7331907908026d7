// What a JSON Schema says about a value.
import { isNested, isNumber, stringify, withDoubles } from "./json.js";

// The plain schemas that a reference or a union stands for.
export function variants(schema, root) {
  if (schema.$ref) return variants(root.$defs[schema.$ref.split("/").pop()], root);
  return (schema.anyOf ?? schema.oneOf)?.flatMap((each) => variants(each, root)) ?? [schema];
}

const typeOf = (schema) => schema.type ?? "any";

// The JSON types of a schema that holds no list or object. Otherwise null.
export function cellTypes(schema, root) {
  const types = variants(schema, root).map(typeOf);
  return types.some((type) => ["array", "object", "any"].includes(type)) ? null : types;
}

export function fieldsOf(object, schema, root) {
  const fits = ({ properties }) =>
    properties && Object.entries(object).every(([name, value]) => Object.hasOwn(properties, name) && (properties[name].const ?? value) === value);
  return variants(schema, root).find(fits)?.properties;
}

export const isSame = (a, b) => a !== undefined && b !== undefined && stringify(isNumber(a) ? withDoubles(a) : a) === stringify(b);

// A job stores its parameters with every default filled in, which buries what was asked.
export function asAsked(value, root, { schema = root, keepsDefaults = false } = {}) {
  const part = (item, own) => asAsked(item, root, { schema: own, keepsDefaults });
  const forms = variants(schema, root);
  if (!isNested(value)) {
    const isRational = forms.some(({ type }) => type === "number") && !forms.some(({ type }) => type === "boolean");
    return isRational && typeof value === "string" ? shortest(value) : value;
  }
  if (Array.isArray(value)) {
    const items = { anyOf: forms.flatMap((each) => each.items ?? []) };
    return value.map((item) => part(item, items));
  }
  const fields = fieldsOf(value, schema, root);
  if (!fields) return value;
  const isSet = ([name, item]) => keepsDefaults || !isSame(item, fields[name].default);
  return Object.fromEntries(Object.entries(value).filter(isSet).map(([name, item]) => [name, part(item, fields[name])]));
}

// An exact number is stored as a fraction, so 123456.7 comes back as 1234567/10. This gives the shorter spelling.
export function shortest(fraction) {
  const [, sign, top, bottom] = fraction.match(/^(-?)(\d+)\/([1-9]\d*)$/) ?? [];
  if (!top) return fraction;
  const places = fraction.length;
  const scaled = BigInt(top) * 10n ** BigInt(places);
  if (scaled % BigInt(bottom)) return fraction;
  const digits = String(scaled / BigInt(bottom)).padStart(places + 1, "0");
  const decimal = `${sign}${digits.slice(0, -places)}.${digits.slice(-places)}`.replace(/\.?0+$/, "");
  return decimal.length <= fraction.length ? decimal : fraction;
}
