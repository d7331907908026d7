// Stored models, to open or to pick for a comparison.
import { get } from "../shell/api.js";
import { el, link, soft, table, unseen, when } from "../shell/dom.js";
import { action } from "../shell/forms.js";
import { paged } from "../shell/paging.js";
import { go } from "../shell/router.js";
import { kindNamed } from "../jobs/kinds.js";
import { asAsked } from "../params/schema.js";
import { pairs } from "../values.js";
import { checkSelection } from "./comparison.js";
import { mainScore, modelTitle } from "./scores.js";

export async function modelList(_, query) {
  // The selection outlasts the turning of pages.
  const selected = new Set(query.with ? [query.with] : []);
  const { params_schema } = await kindNamed("train");
  const line = (model) => {
    const { type, ...chosen } = asAsked({ model: model.settings }, params_schema).model;
    const change = ({ target }) => (target.checked ? selected.add(model.id) : selected.delete(model.id));
    return [
      el("input", { type: "checkbox", "aria-label": `Select ${modelTitle(model)}, ${when(model.created_at)}`, checked: selected.has(model.id) && "", change }),
      [link(`#/models/${model.id}`, modelTitle(model)), el("div", { class: "soft" }, [pairs(chosen), when(model.created_at)].filter(Boolean).join(" · "))],
      mainScore(model),
    ];
  };
  const compare = () => {
    checkSelection([...selected]);
    go(`#/models/compare?ids=${[...selected].join()}`);
  };
  const none = soft("None yet. A job that trains a model stores it here. Start from ", link("#/data", "a data set"), " or ", link("#/new/train/0", "an example"), ".");
  const render = (models) => (models.length ? [table([unseen("Select"), "Model", "Score"], models.map(line)), action("Compare selected", compare)] : none);
  return [el("h1", {}, "Models"), el("div", { class: "listing" }, await paged((cursor) => get("/v1/models", { query: { cursor, limit: 25 } }), render))];
}
