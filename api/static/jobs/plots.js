// A job's plots, and why any cannot be drawn.
import { retrying } from "../shell/actions.js";
import { address, get, request } from "../shell/api.js";
import { el, fill, folded, prose, scrolling, soft } from "../shell/dom.js";
import { download, fileName } from "../shell/downloads.js";
import { titleOf } from "./job.js";

// In pixels. The text of a wider plot would be too small in half of the page.
const WIDE_PLOT = 720;

export async function plots(job) {
  const { items, undrawn } = await get(`/v1/jobs/${job.id}/plots`);
  const reasons = (views) => el("ul", { class: "soft" }, views.map(({ title, reason }) => el("li", {}, `${title}: `, prose(reason), ".")));
  if (!items.length) return [soft(`This result has no plot${undrawn.length ? ":" : "."}`), undrawn.length > 0 && reasons(undrawn)];
  return [el("div", { class: "figures" }, items.map((plot) => figure(job, plot))), undrawn.length > 0 && folded("Plots that this result does not have", () => reasons(undrawn))];
}

export function figure(job, { view, title }, caption = title) {
  const path = (type) => `/v1/jobs/${job.id}/plot.${type}`;
  const file = (type) => {
    const node = download(type.toUpperCase(), path(type), fileName([titleOf(job), title], type), { view });
    node.setAttribute("aria-label", `${type.toUpperCase()}: ${caption}`);
    return node;
  };
  const load = ({ target }) => node.classList.toggle("wide", target.naturalWidth > WIDE_PLOT);
  const picture = (src, error) => scrolling(el("img", { src, alt: caption, load, error }));
  // An image does not tell why it failed, so the plot is asked for again.
  const fetched = async () => picture(`data:image/svg+xml,${encodeURIComponent(await (await request("GET", path("svg"), { query: { view } })).text())}`);
  const explain = async () => fill(fill(holder, soft("Drawing…")), await retrying("This plot was not drawn.", fetched));
  const holder = el("div", {}, picture(address(path("svg"), { view }), explain));
  const node = el("figure", {}, el("figcaption", { class: "soft" }, caption, el("span", { class: "row" }, file("svg"), file("png"))), holder);
  return node;
}
