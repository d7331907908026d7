// What someone has typed and not yet sent. It stays in this browser, apart from other people's.
import { announce } from "./dom.js";
import { me } from "./session.js";
import { lasting } from "./storage.js";

const prefix = () => `draft ${me.student_id ?? me.id} `;

// Holds any JSON value.
export function draft(name) {
  const key = prefix() + name;
  return {
    read: () => JSON.parse(lasting[key] ?? "null"),
    write(value) {
      try {
        lasting[key] = JSON.stringify(value);
      } catch {
        announce("This browser has no room for your draft. Keep the page open until you have sent it.");
      }
    },
    clear: () => delete lasting[key],
  };
}

// A function that removes the present person's drafts, or null if they have none.
export function draftRemover() {
  const keys = Object.keys(lasting).filter((key) => key.startsWith(prefix()));
  return keys.length ? () => keys.forEach((key) => delete lasting[key]) : null;
}
