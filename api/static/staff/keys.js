// An admin's keys: the way in for instructors and researchers.
import { change } from "../shell/actions.js";
import { call, get } from "../shell/api.js";
import { el, fill, table, when } from "../shell/dom.js";
import { field, form, input, select } from "../shell/forms.js";
import { paged } from "../shell/paging.js";
import { newKey } from "./links.js";

const ROLES = [["instructor", "Instructor: runs courses and jobs"], ["user", "User: runs jobs"], ["monitor", "Monitor: reads metrics"], ["admin", "Admin: does everything"]];

export async function keysPage() {
  const [list, made] = [el("div"), el("div")];
  const revoking = ({ id, name }) => change("Revoke", () => call("DELETE", `/v1/keys/${id}`), "The key is revoked.", { name: `Revoke ${name}`, confirm: `Revoke the key of ${name}? This cannot be undone.` });
  const line = (key) => [key.name, key.role, when(key.created_at), key.revoked_at ? "revoked" : key.id === "admin" ? "from the settings" : revoking(key)];
  const showList = async () => fill(list, await paged((cursor) => get("/v1/keys", { query: { cursor, limit: 50 } }), (keys) => table(["Name", "Role", "Made", "State"], keys.map(line))));
  const add = async (data, node) => {
    fill(made, newKey(await call("POST", "/v1/keys", Object.fromEntries(data))));
    node.reset();
    await showList();
  };
  await showList();
  return [el("h1", {}, "Keys"), form("Make a key", add, field("Name", input("name", { required: "" })), field("Role", select("role", ROLES))), made, el("h2", {}, "All keys"), list];
}
