// A truth table whose outputs are clicked. Its text stands above it, and is what is sent.
import { el, fill, row, soft, table } from "../shell/dom.js";
import { button, field, input } from "../shell/forms.js";

const MOST_INPUTS = 6;
const ROWS_IN_A_BLOCK = 8;

function build(place, value) {
  const control = input(place.path, { value: value ?? "0000", spellcheck: "false" });
  const blocks = el("div", { class: "truth" });
  const bits = () => control.value.replace(/\s/g, "");
  const set = (text) => {
    control.value = text;
    control.dispatchEvent(new Event("input", { bubbles: true }));
  };
  const flip = (at) => set(bits().slice(0, at) + (bits()[at] === "1" ? "0" : "1") + bits().slice(at + 1));
  const inputs = () => (/^[01-]+$/.test(bits()) ? Math.log2(bits().length) : NaN);
  const isShown = (count) => Number.isInteger(count) && count >= 1 && count <= MOST_INPUTS;
  // A new input comes last and has no effect yet, and the last is removed by holding it at 0.
  const more = button("Add an input", () => isShown(inputs() + 1) && set(bits().replace(/./g, "$&$&")));
  const fewer = button("Remove an input", () => isShown(inputs() - 1) && set(bits().replace(/(.)./g, "$1")));
  let outputs = [];

  function layOut(count) {
    const names = Array.from({ length: count }, (_, index) => `x${index + 1}`);
    const rows = Array.from({ length: 2 ** count }, (_, at) => [...at.toString(2).padStart(count, "0")]);
    outputs = rows.map((cells, at) => button("", () => flip(at), { "aria-label": `Output for ${cells.join(" ")}` }));
    const block = (start) => table([...names, "Output"], rows.slice(start, start + ROWS_IN_A_BLOCK).map((cells, at) => [...cells, outputs[start + at]]));
    fill(blocks, rows.map((_, at) => at % ROWS_IN_A_BLOCK === 0 && block(at)));
  }

  // The buttons are changed in place, so that the one pressed keeps the keyboard's focus.
  function update() {
    if (!isShown(inputs())) {
      outputs = [];
      fill(blocks, soft(`With 2, 4, 8, … ${2 ** MOST_INPUTS} outputs, a table to click stands here.`));
    } else if (outputs.length !== bits().length) layOut(inputs());
    outputs.forEach((output, at) => fill(output, bits()[at]).setAttribute("aria-pressed", { 0: "false", 1: "true" }[bits()[at]] ?? "mixed"));
    more.setAttribute("aria-disabled", !isShown(inputs() + 1));
    fewer.setAttribute("aria-disabled", !isShown(inputs() - 1));
  }

  control.addEventListener("input", update);
  update();
  const hint = `${place.hint ?? "An output for each row."} Type them, or click them in the table.`;
  return { node: el("div", {}, field(place.label, control, hint), blocks, row(more, fewer)), read: () => bits() || undefined };
}

export const truthTable = { label: "A truth table", fits: (value) => typeof value === "string", build, isText: true };
