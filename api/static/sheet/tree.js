// A decision tree: at each node, a class or an attribute to split on. See fields.js.
import { el, signs } from "../shell/dom.js";
import { isNested } from "../params/json.js";
import { box, group, title } from "./fields.js";
import { typed } from "./paths.js";

export function tree(field, root, form) {
  if (form.isPaper) return group(title(field), el("div", { class: "room" }));
  const leaves = field.classes.map((name) => ({ label: `Class ${name}`, value: name }));
  const splits = field.attributes.map((attribute) => ({ label: `Split on ${attribute.name}`, value: { split: attribute.name }, attribute }));
  const options = [{ label: "Choose…", value: "" }, ...leaves, ...splits];

  function node(path, tests) {
    const given = form.at(path);
    const chosen = options.find(({ value, attribute }) => (isNested(given) ? attribute && attribute.name === given.split : value === typed(given))) ?? options[0];
    const place = tests.length ? `Where ${tests.join(" and ")}` : "At the root";
    const picked = () => options[menu.selectedIndex];
    const input = () => form.reshape(path, () => structuredClone(picked().value), path);
    const menu = el("select", { "aria-label": place, input }, options.map((option) => el("option", { selected: option === chosen && "" }, option.label)));
    Object.assign(menu, { path, entry: () => (chosen.attribute ? [[...path, "split"], chosen.attribute.name] : [path, chosen.value]) });
    const { name, branches, threshold } = chosen.attribute ?? {};
    const branch = (value) => {
      const test = threshold ? `${name} ${signs(value)} threshold` : `${name} = ${value}`;
      return el("li", {}, node([...path, "branches", value], [...tests, test]));
    };
    const cut = threshold && el("label", {}, "threshold ", box([...path, "threshold"], form, `${place}, threshold`));
    return [el("div", { class: "field row" }, el("span", {}, tests.length ? `If ${tests.at(-1)}:` : "At the root:"), menu, cut), branches && el("ul", {}, branches.map(branch))];
  }
  return group(title(field), el("div", { class: "tree" }, node(root, [])));
}
