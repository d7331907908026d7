// Markdown that the service has typeset: text, or [tag, attributes, ...children].
import { el, mathml, scrolling } from "../shell/dom.js";

function built(tree, isMath = false) {
  if (typeof tree === "string") return tree;
  const [tag, attributes, ...children] = tree;
  isMath ||= tag === "math";
  const node = (isMath ? mathml : el)(tag, attributes, children.map((child) => built(child, isMath)));
  return attributes.display === "block" || tag === "table" ? scrolling(node) : node;
}

// Without its trees, as when no worker was free, the Markdown is shown as it was written.
export const typeset = (trees, markdown) => trees?.map((tree) => built(tree)) ?? el("span", { class: "as-written" }, markdown);
