// The repairs that the data suggests, each to accept or refuse.

import { button, h, number, plural, sentence } from "./dom.js";
import { set, store } from "./store.js";

const FIRST = 6;

function changes(map) {
  const pairs = Object.entries(map ?? {}).map(([old, value]) => h("li", {}, h("code", {}, old), " → ", h("code", {}, value)));
  const rest = pairs.splice(FIRST);
  return [h("ul", {}, pairs), rest.length > 0 && h("details", {}, h("summary", {}, `${number(rest.length)} more`), h("ul", {}, rest))];
}

function item(suggestion, position) {
  const name = store.draft.columns.find((one) => one.source === suggestion.column)?.name ?? suggestion.column ?? "Rows";
  const answer = (label, accept) =>
    button(label, () => set(["suggestions", position], { accept: suggestion.accept === accept ? null : accept }), {
      "aria-pressed": String(suggestion.accept === accept),
      "data-key": `${label} ${position}`,
    });
  return h(
    "section",
    { class: "suggestion", "aria-label": `${name}: ${suggestion.kind}` },
    h("div", { class: "title" }, h("h2", {}, name), `${suggestion.kind}, ${plural(suggestion.cells ?? 0, suggestion.column ? "cell" : "row")}`),
    h("p", {}, sentence(suggestion.evidence ?? "")),
    suggestion.using && h("p", { class: "hint" }, `Using ${suggestion.using.join(", ")}`),
    changes(suggestion.map),
    h("div", { class: "buttons" }, answer("Accept", true), answer("Refuse", false)),
  );
}

export const suggestionList = () => store.draft.plan.suggestions.map(item);
