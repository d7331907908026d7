// Uploading a data set, and reading its file again with other options.
import { call } from "../shell/api.js";
import { announce, el } from "../shell/dom.js";
import { checkbox, field, form, input, select } from "../shell/forms.js";
import { go } from "../shell/router.js";
import { readRow, writeRow } from "../params/cells.js";

const NAMES = ["string"];
const FORMATS = ["csv", "xlsx", "json", "parquet", "arff", "libsvm", "npz", "npy", "idx"];

// The options of POST /v1/datasets: each has a label, and a hint, choices, or is a list.
const USUAL = {
  target: { label: "The column to learn", hint: "By default the last." },
  ignore: { label: "Columns to leave out", isList: true },
};
const OTHERS = {
  categorical: { label: "Columns of categories", hint: "Even if they look like numbers.", isList: true },
  keep: { label: "Columns to use", hint: "Even if they look like identifiers.", isList: true },
  missing: { label: "What stands for a missing cell", hint: "In place of `?`, `NA` and the like.", isList: true },
  header: { label: "The first row", hint: "Of the table itself, below any title.", choices: [["true", "names the columns"], ["false", "is data"]] },
  decimal: { label: "Decimal mark", hint: "It settles what `1,234` means.", choices: ["point", "comma"] },
  separator: { label: "Separator", hint: "One character, or `comma`, `semicolon`, `tab`, `pipe` or `space`." },
  skip_rows: { label: "Lines above the table", hint: "How many to skip." },
  format: { label: "Format", hint: "`csv` is text with any separator.", choices: FORMATS },
  encoding: { label: "Encoding", hint: "Such as `cp1251` or `shift_jis`." },
  sheet: { label: "Sheet", hint: "Of a workbook, or the array of an .npz file." },
  image: { label: "Shape of the image in each row", hint: "Such as `8x8` or `32x32x3`." },
  width: { label: "Number of features", hint: "For a libsvm file whose last ones are all zero." },
};

// The service keeps what it read and not the file, so the page holds on to those that it sent, by data set.
const sent = new Map();

function optionFields(options, values) {
  return Object.entries(options).map(([name, { label, hint, choices, isList }]) => {
    const value = isList ? writeRow(values[name] ?? [], NAMES) : String(values[name] ?? "");
    const control = choices ? select(name, [["", "found from the file"], ...choices], value) : input(name, { value: { "\t": "tab", " ": "space" }[value] ?? value });
    return field(label, control, [hint, isList && "Put commas between them."].filter(Boolean).join(" "));
  });
}

function fileField(label, name, held, hint) {
  const control = input(name, { type: "file", required: name === "file" && "" });
  if (held) {
    const carrier = new DataTransfer();
    carrier.items.add(held);
    control.files = carrier.files;
  }
  return field(label, control, hint);
}

// `earlier` is the data set whose file is to be read again, if any.
export function uploadForm(earlier) {
  const [held, values] = [sent.get(earlier?.id) ?? {}, earlier?.options ?? {}];
  const upload = async (data) => {
    const files = { file: data.get("file"), labels: data.get("labels").name ? data.get("labels") : null };
    const option = ([name, { isList }]) => [name, isList ? readRow(data.get(name), NAMES) : data.get(name).trim()];
    const body = new FormData();
    for (const [name, file] of Object.entries(files)) if (file) body.set(name, file);
    const { id } = await call("POST", "/v1/datasets", body, { query: Object.fromEntries(Object.entries({ ...USUAL, ...OTHERS }).map(option)) });
    sent.set(id, files);
    if (data.has("replace")) await call("DELETE", `/v1/datasets/${earlier.id}`).catch((error) => announce(`The earlier reading was not deleted: ${error.message}`));
    go(`#/data/${id}`);
  };
  const again = held.file ? "The one that you uploaded." : `The service keeps no copy, so choose ${earlier?.name ?? "it"} again.`;
  const hint = earlier ? again : "CSV, TSV, xlsx, JSON, Parquet, ARFF, libsvm, NumPy or IDX.";
  return form(
    earlier ? "Read again" : "Upload",
    upload,
    el(
      "div",
      { class: "upload" },
      fileField("File", "file", held.file, hint),
      fileField("Its labels, if they are in a second file", "labels", held.labels, "As MNIST's are."),
      optionFields(USUAL, values),
    ),
    el("details", { class: "more", open: earlier && "" }, el("summary", {}, "If the file is misread"), el("div", { class: "upload" }, optionFields(OTHERS, values))),
    earlier && checkbox("Then delete the earlier reading", "replace", false, "Models that learnt from it stay, but lose the plots that show its rows."),
  );
}
