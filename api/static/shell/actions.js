// Buttons that make a request, and then show what came of it.
import { call } from "./api.js";
import { announce, el, fill, problem } from "./dom.js";
import { action } from "./forms.js";
import { go, refresh } from "./router.js";

// Says that a change has been made, and shows its effect.
export async function done(message) {
  await refresh();
  announce(message);
}

// A button that makes one request, and then shows the screen anew.
export const change = (label, request, message, how) => action(label, () => request().then(() => done(message)), how);

// A button that asks `confirm`, deletes the thing at `path`, and goes on to the screen `next`.
export function deletion(noun, path, next, confirm) {
  const remove = async () => {
    await call("DELETE", path);
    announce(`The ${noun} has been deleted.`);
    go(next);
  };
  return action("Delete", remove, { look: "danger", confirm });
}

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
