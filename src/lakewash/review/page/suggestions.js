// The repairs that the data suggests, each to accept or refuse.

import { button, h, number, plural, sentence } from "./dom.js";
import { show } from "./findings.js";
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
  const rule = suggestion.kind === "duplicates" ? "probable_duplicate" : suggestion.kind;
  const finding = suggestion.accept && store.checked?.findings.find((one) => one.rule === rule && (!one.column || one.column === name));
  return h(
    "section",
    { class: "suggestion", "aria-label": `${name}: ${suggestion.kind}` },
    h("div", { class: "title" }, h("h2", {}, name), `${suggestion.kind}, ${plural(suggestion.cells ?? 0, suggestion.column ? "cell" : "row")}`),
    h("p", {}, sentence(suggestion.evidence ?? "")),
    suggestion.using && h("p", { class: "hint" }, `Using ${suggestion.using.join(", ")}`),
    suggestion.endings && h("p", { class: "hint" }, `Removes ${suggestion.endings.map((one) => `“${one}”`).join(", ")}`),
    changes(suggestion.map),
    h("div", { class: "buttons" }, answer("Accept", true), answer("Refuse", false), finding && button("Show the rows", () => show(finding), { class: "quiet" })),
  );
}

export const suggestionList = () => store.draft.plan.suggestions.map(item);
