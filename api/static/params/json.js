// JSON whose numbers keep their digits, so that 0.1 stays one tenth and 2^64 + 1 stays odd.

// Text that goes into JSON as it is. It has the shape of `JSON.rawJSON`, which not every browser has.
// Both are frozen, unlike a user's object with a field of that name.
export const verbatim = (rawJSON) => Object.freeze({ rawJSON });
export const isNested = (value) => value !== null && typeof value === "object" && !isVerbatim(value);
export const isObject = (value) => isNested(value) && !Array.isArray(value);
export const isVerbatim = (value) => value?.rawJSON !== undefined && Object.isFrozen(value);
export const isNumber = (value) => typeof value === "number" || isVerbatim(value);

export const parse = (text) => JSON.parse(text, (_, value, context) => (typeof value === "number" ? verbatim(context?.source ?? String(value)) : value));

const members = (object) => Object.entries(object).filter(([, value]) => value !== undefined).map(([name, value]) => `${JSON.stringify(name)}: ${stringify(value)}`);

export function stringify(value) {
  if (!isNested(value)) return isVerbatim(value) ? value.rawJSON : JSON.stringify(value);
  return Array.isArray(value) ? `[${value.map(stringify).join(", ")}]` : `{${members(value).join(", ")}}`;
}

// One field a line, with lists kept whole.
export const spread = (object) => `{\n  ${members(object).join(",\n  ")}\n}`;

// With every number verbatim, which is then shown with all its digits; and with none.
export const withDigits = (value) => parse(stringify(value));
export const withDoubles = (value) => JSON.parse(stringify(value));
