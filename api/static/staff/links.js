// New keys, as links that sign in. The service shows a key only once.
import { address } from "../shell/api.js";
import { announce, counted, el, prose, row, soft } from "../shell/dom.js";
import { fileName, saveCsv } from "../shell/downloads.js";
import { button, field, input } from "../shell/forms.js";

// What follows # is never sent to a server, so no log holds the key.
const linkOf = (key) => `${address("/")}#/key/${key}`;

function copyable(label, value) {
  const control = input("", { value, readonly: "", focus: () => control.select() });
  return field(label, control);
}

function panel(title, ...content) {
  const node = el("section", { class: "secret", tabindex: -1 }, el("h2", {}, title), content);
  requestAnimationFrame(() => node.focus());
  return node;
}

export function newKey({ name, key }) {
  const copy = () => navigator.clipboard.writeText(linkOf(key)).then(() => announce("The link is copied."), () => announce("Select the link, and copy it."));
  return panel(
    `A way in for ${name}`,
    soft("It is shown only now. Whoever has it can act as them."),
    copyable("Sign-in link", linkOf(key)),
    navigator.clipboard && button("Copy the link", copy),
    copyable("Key, for programs", key),
  );
}

function printSlips(course, students) {
  const slip = ({ student, name, key }) => el("div", {}, el("strong", {}, name ?? student), ` · ${course.title}`, el("br"), "Your own link. Do not share it.", el("br"), el("code", {}, linkOf(key)));
  const slips = el("div", { class: "slips" }, students.map(slip));
  document.body.append(slips);
  addEventListener("afterprint", () => slips.remove(), { once: true });
  print();
}

// The file is saved at once, so that leaving the page loses no link.
export function newLinks(course, { items, notes }) {
  const given = items.filter(({ key }) => key);
  const lines = [["Student", "Name", "Link", "Key"], ...given.map(({ student, name, key }) => [student, name, linkOf(key), key])];
  const name = fileName([course.title, "sign-in links"], "csv");
  const keep = () => saveCsv(lines, name);
  if (given.length) keep();
  return panel(
    given.length ? `${counted(given.length, "student")} can now sign in` : "No new links",
    given.length > 0 && [
      el("p", {}, "Their links have been saved as ", el("strong", {}, name), ". Send each student their own, by a mail merge or on paper. The links cannot be shown again once you leave this page."),
      row(button("Save the file again", keep), button("Print a slip for each", () => printSlips(course, given))),
    ],
    given.length < items.length && soft(`${counted(items.length - given.length, "student has", "students have")} a link already, which still works.`),
    notes.map((note) => soft(prose(note))),
  );
}
