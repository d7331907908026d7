// A long list, a page at a time.
import { el, fill, problem, prose } from "./dom.js";
import { button } from "./forms.js";

// `load(cursor)` gives `{items, next_cursor}` and perhaps `total`, as /v1 does; `render(items)` gives their nodes.
// The place moves only when a page has arrived, and presses are ignored while one is on its way.
export async function paged(load, render) {
  const [list, place, alert] = [el("div"), el("span", { class: "soft", role: "status" }), problem()];
  let trail, next, isLoading;
  const show = async (wanted) => {
    const { cursor, start } = wanted.at(-1);
    const { items, next_cursor, total } = await load(cursor);
    fill(list, await render(items));
    [trail, next] = [wanted, next_cursor && { cursor: next_cursor, start: start + items.length }];
    fill(place, `${start + 1} to ${start + items.length}${total ? ` of ${total}` : ""}`);
    back.setAttribute("aria-disabled", trail.length === 1);
    forward.setAttribute("aria-disabled", !next);
    controls.hidden = trail.length === 1 && !next;
  };
  const turn = async (wanted) => {
    if (isLoading || !wanted?.length) return;
    isLoading = true;
    fill(alert);
    await show(wanted).catch((error) => fill(alert, prose(error.message)));
    isLoading = false;
  };
  const back = button("Previous", () => turn(trail.slice(0, -1)));
  const forward = button("Next", () => turn(next && [...trail, next]));
  const controls = el("div", { class: "row pager" }, back, forward, place);
  await show([{ start: 0 }]);
  return el("div", {}, controls, alert, list);
}

// A `load` for items that are all here already.
export const slices = (items, size = 50) => (start = 0) => ({
  items: items.slice(start, start + size),
  next_cursor: start + size < items.length ? start + size : null,
  total: items.length,
});
