// A network, with its known weights in a table too. With `values`, what each unit gave on a failing input.
import { el, newId, scrolling, svg, table } from "../shell/dom.js";

const [RADIUS, COLUMN, ROW, MARGIN] = [19, 118, 78, 44];
const [MOST_LABELLED, MOST_DRAWN_NODES] = [12, 40];

// In columns by layer, or in a ring if all are in one.
function places(nodes) {
  const layers = [...new Set(nodes.map((node) => node.layer))].sort((a, b) => a - b);
  if (layers.length === 1 && nodes.length > 2) {
    const radius = Math.max(70, 15 * nodes.length);
    const angle = (index) => (2 * Math.PI * index) / nodes.length;
    return new Map(nodes.map(({ name }, index) => [name, [radius * (1 + Math.sin(angle(index))), radius * (1 - Math.cos(angle(index)))]]));
  }
  const columns = layers.map((layer) => nodes.filter((node) => node.layer === layer));
  const tallest = Math.max(...columns.map((column) => column.length));
  return new Map(columns.flatMap((column, x) => column.map(({ name }, y) => [name, [COLUMN * x, ROW * (y + (tallest - column.length) / 2)]])));
}

const towards = ([x, y], [toX, toY], distance) => {
  const share = distance / Math.hypot(toX - x, toY - y);
  return [x + share * (toX - x), y + share * (toY - y)];
};

// The path of a link, and the place of its label. One that is delayed or skips a layer bends out of the others' way.
function curve(from, to, delay) {
  const [[x, y], [toX, toY]] = [from, to];
  if (from === to) return { d: `M${x - 10} ${y - 16}c-14 -28 34 -28 21 -2`, label: [x, y - 39] };
  const bend = (delay && x === toX) || Math.abs(toX - x) > 1.5 * COLUMN ? 0.32 : delay ? 0.1 : 0;
  const pull = [(x + toX) / 2 + bend * (toY - y), (y + toY) / 2 - bend * (toX - x)];
  const [start, end] = [towards(from, pull, RADIUS), towards(to, pull, RADIUS + 2)];
  const t = bend ? 0.5 : 0.27;
  return { d: `M${start}Q${pull} ${end}`, label: start.map((own, axis) => (1 - t) ** 2 * own + 2 * t * (1 - t) * pull[axis] + t ** 2 * end[axis]) };
}

function drawing({ nodes, links, outputs }, values) {
  const at = places(nodes);
  const drawn = links.filter(({ source, target, weight, delay }) => at.has(source) && at.has(target) && !(delay && weight === "0"));
  const curves = drawn.map(({ source, target, delay }) => curve(at.get(source), at.get(target), delay));
  const [width, height] = [0, 1].map((axis) => Math.max(...[...at.values()].map((place) => place[axis])) + 2 * MARGIN);
  const arrow = newId();
  const text = ([x, y], words, look) => svg("text", { x, y: y + 4, class: look }, words);
  const unit = ({ name, layer, bias }) => {
    const [x, y] = at.get(name);
    const look = `${layer ? "unit" : "input"} ${outputs.includes(name) ? (values ? "output failing" : "output") : ""}`;
    const note = values ? name : bias !== null && `bias ${bias}`;
    return [svg("circle", { cx: x, cy: y, r: RADIUS, class: look }), text([x, y], values?.[name] ?? name, "name"), note && text([x, y + RADIUS + 10], note, "halo")];
  };
  const description = values ? nodes.map(({ name }) => `${name} is ${values[name]}`).join(", ") : `A network of ${nodes.map(({ name }) => name).join(", ")}`;
  const picture = svg(
    "svg",
    { viewBox: `${-MARGIN} ${-MARGIN - 6} ${width} ${height}`, width, role: "img", "aria-label": description },
    svg("marker", { id: arrow, viewBox: "0 -4 8 8", refX: 7, markerWidth: 6, markerHeight: 6, orient: "auto" }, svg("path", { d: "M0-4l8 4-8 4z" })),
    curves.map(({ d }, index) => svg("path", { d, class: drawn[index].delay ? "link delayed" : "link", "marker-end": `url(#${arrow})` })),
    drawn.length <= MOST_LABELLED && curves.map(({ label }, index) => drawn[index].weight && text(label, drawn[index].weight, "halo weight")),
    nodes.map(unit),
  );
  picture.style.minWidth = `${0.75 * width}px`;
  const caption = values ? "What each of your units gives on this input." : drawn.some(({ delay }) => delay) && "A dashed link carries the value of an earlier step.";
  return el("figure", { class: "drawing" }, scrolling(picture), caption && el("figcaption", {}, caption));
}

function weightTable({ nodes, links }) {
  const origin = ({ source, delay }) => (delay > 1 ? `${source}, ${delay} back` : delay ? `last ${source}` : source);
  const origins = [...new Set(links.map(origin))];
  const hasBias = nodes.some(({ bias }) => bias !== null);
  const line = ({ name, activation, bias }) => {
    const weights = new Map(links.filter(({ target }) => target === name).map((link) => [origin(link), link.weight]));
    return [name, ...origins.map((each) => weights.get(each) ?? ""), ...(hasBias ? [bias ?? ""] : []), activation];
  };
  return table(["Into", ...origins, ...(hasBias ? ["bias"] : []), "Activation"], nodes.filter(({ layer }) => layer).map(line), "Weights");
}

export function diagram(block, values) {
  const nodes = block.nodes.filter(({ name }) => !values || Object.hasOwn(values, name));
  return [nodes.length <= MOST_DRAWN_NODES && drawing({ ...block, nodes }, values), !values && block.links.some(({ weight }) => weight) && weightTable(block)];
}
