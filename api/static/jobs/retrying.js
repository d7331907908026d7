import { el, fill, problem } from "../shell/dom.js";
import { action } from "../shell/forms.js";

// A node with what `build` gives, or else with the reason and a button to try again.
export async function retrying(failure, build) {
  const node = el("div");
  const again = () => fill(node, problem(), retry);
  const attempt = () =>
    build().then(
      (nodes) => fill(node, nodes),
      (error) => (node.firstChild ?? again().firstChild).replaceWith(problem(`${failure} ${error.message.replace(/^./, (letter) => letter.toUpperCase())}`)),
    );
  const retry = action("Try again", attempt);
  await attempt();
  return node;
}
