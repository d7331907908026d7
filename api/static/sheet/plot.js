// Points on a line or in the plane. With a failure, also the failing input and the student's own boundary.
import { el, svg } from "../shell/dom.js";

const [SIDE, LEFT, TOP, BELOW, RIGHT] = [260, 46, 12, 40, 18];
const MOST_NAMED = 30;
// Classes differ in shape as well as in colour.
const SHAPES = ["M-5-5h10v10h-10z", "M-5.5 0a5.5 5.5 0 1 0 11 0a5.5 5.5 0 1 0-11 0", "M0-7l6.5 11h-13z", "M0 7l6.5-11h-13z", "M-2-6h4v4h4v4h-4v4h-4v-4h-4v-4h4z"];
const QUERY = "M0-7l7 7-7 7-7-7z";
const RING = "M-11 0a11 11 0 1 0 22 0a11 11 0 1 0-22 0";

// Both axes get one scale, so that distances look true, unless that would squash the points.
function ranges(places) {
  const ends = [0, 1].map((axis) => [Math.min, Math.max].map((end) => end(...places.map((at) => at[axis] ?? 0))));
  const spans = ends.map(([low, high]) => high - low);
  const longest = Math.max(...spans) || 2;
  return ends.map(([low, high], axis) => {
    const half = 0.66 * (spans[axis] && 5 * spans[axis] < longest ? spans[axis] : longest);
    return [(low + high) / 2 - half, (low + high) / 2 + half];
  });
}

function ticks([low, high]) {
  const rough = (high - low) / 8;
  const step = [1, 2, 5, 10].map((size) => size * 10 ** Math.floor(Math.log10(rough))).find((size) => size >= rough);
  const all = Array.from({ length: 9 }, (_, index) => +((Math.ceil(low / step) + index) * step).toPrecision(12));
  return all.filter((tick) => tick <= high);
}

// The part of a polygon where `net` is not negative, and the points at which it was cut.
function clipped(corners, net) {
  const [inside, cut] = [[], []];
  corners.forEach((from, index) => {
    const to = corners[(index + 1) % corners.length];
    if (net(from) >= 0) inside.push(from);
    if (net(from) >= 0 === net(to) >= 0) return;
    cut.push(from.map((x, axis) => x + (net(from) / (net(from) - net(to))) * (to[axis] - x)));
    inside.push(cut.at(-1));
  });
  return { inside, cut };
}

// The point of a boundary that is nearest to the others, unless showing it would squash them.
function footOf(boundary, places) {
  const [weights, view] = [boundary.slice(0, -1), ranges(places)];
  const middle = weights.map((_, axis) => (view[axis][0] + view[axis][1]) / 2);
  const step = weights.reduce((net, weight, axis) => net - weight * middle[axis], boundary.at(-1)) / Math.hypot(...weights) ** 2;
  const foot = middle.map((x, axis) => x + step * weights[axis]);
  return foot.every((x, axis) => Math.abs(x - middle[axis]) < 2 * (view[axis][1] - view[axis][0])) ? [foot] : [];
}

export function plot({ axes, points }, { at, boundary } = {}) {
  const isLine = axes.length === 1;
  const height = isLine ? 60 : SIDE;
  const places = [...points.map((point) => point.at), ...(at ? [at] : [])];
  const [xs, ys] = ranges([...places, ...(boundary ? footOf(boundary, places) : [])]);
  const across = (x) => LEFT + (SIDE * (x - xs[0])) / (xs[1] - xs[0]);
  const down = (y = 0) => TOP + (height * (ys[1] - y)) / (ys[1] - ys[0]);
  const place = ([x, y]) => `${across(x)},${down(y)}`;
  const classes = [...new Set(points.map(({ label }) => label).filter((label) => label !== null))].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const shape = (label) => {
    const index = classes.indexOf(label);
    return label === null ? { d: QUERY, class: "query" } : { d: SHAPES[index % SHAPES.length], class: `class-${index % 4}` };
  };
  const number = (tick) => String(tick).replace("-", "−");
  const grid = (tick, d) => svg("path", { d, class: tick ? "grid" : "axis" });
  const frame = [
    ticks(xs).map((x) => [grid(x, `M${across(x)} ${TOP}v${height}`), svg("text", { x: across(x), y: TOP + height + 16 }, number(x))]),
    (isLine ? [0] : ticks(ys)).map((y) => [grid(y, `M${LEFT} ${down(y)}h${SIDE}`), !isLine && svg("text", { x: LEFT - 5, y: down(y) + 4, class: "end" }, number(y))]),
    svg("text", { x: LEFT + SIDE / 2, y: TOP + height + 34, class: "name" }, axes[0]),
    !isLine && svg("text", { transform: `translate(12 ${TOP + height / 2}) rotate(-90)`, class: "name" }, axes[1]),
  ];
  const net = (point) => axes.reduce((sum, _, axis) => sum + boundary[axis] * point[axis], -boundary.at(-1));
  const side = boundary && clipped([[xs[0], ys[0]], [xs[1], ys[0]], [xs[1], ys[1]], [xs[0], ys[1]]], net);
  const names = new Map();
  for (const point of points.length <= MOST_NAMED ? points : []) names.set(place(point.at), [...(names.get(place(point.at)) ?? []), point.name]);
  const description = at ? "The failing input, plotted" : boundary ? "Your boundary, plotted" : `A plot of the ${points.length} points in the table`;
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${LEFT + SIDE + RIGHT} ${TOP + height + BELOW}`, role: "img", "aria-label": description },
    side && svg("polygon", { points: side.inside.map(place).join(" "), class: "fires" }),
    frame,
    side && svg("polyline", { points: side.cut.map(place).join(" "), class: "boundary" }),
    points.map((point) => svg("path", { ...shape(point.label), transform: `translate(${place(point.at)})` })),
    at && !points.length && svg("path", { ...shape(null), transform: `translate(${place(at)})` }),
    at && svg("path", { d: RING, class: "ring", transform: `translate(${place(at)})` }),
    [...names].map(([where, own]) => svg("text", { transform: `translate(${where})`, x: 9, y: -9, class: "start halo" }, own.join(", "))),
  );
  const key = (look, text) => el("span", {}, svg("svg", { viewBox: "-13 -13 26 26", "aria-hidden": "true" }, svg("path", look)), text);
  const legend = [
    classes.map((label) => key(shape(label), `class ${label}`)),
    points.some(({ label }) => label === null) && key(shape(null), "to classify"),
    at && key({ d: RING, class: "ring" }, "failing input"),
    side && (side.inside.length ? key({ d: "M-10-10h20v20h-20z", class: "fires boundary" }, "where your unit fires") : el("span", {}, "Your unit fires nowhere here.")),
    names.size > 0 && el("span", {}, "Numbers are rows."),
  ];
  return el("figure", { class: "drawing plot" }, picture, el("figcaption", {}, legend));
}
