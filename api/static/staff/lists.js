// A class is long, so its lists can be searched.
import { el, fill, newId, soft, table } from "../shell/dom.js";
import { field, input } from "../shell/forms.js";
import { paged, slices } from "../shell/paging.js";

const FEW = 10;

export async function searchable(items, wordsOf, header, line) {
  const list = el("div");
  const show = async (text) => {
    const found = items.filter((item) => wordsOf(item).join(" ").toLowerCase().includes(text.trim().toLowerCase()));
    fill(list, found.length ? await paged(slices(found), (some) => table(header, some.map(line))) : soft("No one."));
  };
  await show("");
  return [items.length > FEW && field("Find a student", input("find", { type: "search", input: ({ target }) => show(target.value) })), list];
}

// A field for a student's name, which suggests those of the class.
export function studentField(label, name, students, { hint, ...attributes } = {}) {
  const names = el("datalist", { id: newId() }, students.map((student) => el("option", { value: student.name }, student.details.name)));
  return [field(label, input(name, { list: names.id, required: "", ...attributes }), hint), names];
}
