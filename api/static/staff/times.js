// Times in forms, which are in the reader's own zone.
import { field, input } from "../shell/forms.js";

export const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

// As a datetime-local control holds it.
export const localTime = (time) => (time ? new Date(Date.parse(time) - 60_000 * new Date(time).getTimezoneOffset()).toISOString().slice(0, 16) : "");

// With its offset. A time that was left as it is keeps its seconds and its spelling.
export function fullTime(local, before) {
  if (!local) return undefined;
  if (local === localTime(before)) return before;
  const minutes = -new Date(local).getTimezoneOffset();
  return `${local}${minutes < 0 ? "-" : "+"}${new Date(60_000 * Math.abs(minutes)).toISOString().slice(11, 16)}`;
}

export const timeField = (label, name, time, hint) => field(label, input(name, { type: "datetime-local", value: localTime(time) }), hint);
