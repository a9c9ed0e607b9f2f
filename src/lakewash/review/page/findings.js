// What a run would find, worst first, with the edits that settle it.

import { button, h, number, own, sentence } from "./dom.js";
import { edit, isChecked, keyOf, look, store, update } from "./store.js";

const HEADINGS = { stop: "Would stop the run", decide: "To decide", warning: "Found", info: "Done" };
const STATISTICS = { outliers: ["low", "high"], fill: ["median", "mean", "mode"] };

function selectColumn(finding) {
  const column = store.draft.columns.find(({ name }) => name === finding.column);
  if (column) update({ column: keyOf(column), row: -1 });
}

export function show(finding) {
  selectColumn(finding);
  if (finding.has_rows) look({ rows: store.view.rows === finding.id ? "sample" : finding.id, sort: null, page: 0 });
}

function figures({ column, topic }) {
  const statistics = own(store.checked.statistics, column) ?? {};
  const found = (own(STATISTICS, topic) ?? []).filter((name) => name in statistics);
  return found.length ? ` (${found.map((name) => `${name} ${statistics[name]}`).join(", ")})` : "";
}

// Where buttons can settle it, the advice on what to write in the plan is left out.
function item(finding) {
  const words = finding.choices.length ? finding.problem : finding.message;
  const pressed = finding.has_rows ? String(store.view.rows === finding.id) : null;
  const disabled = finding.level === "stop" && !isChecked();
  const settle = async (choice) => (await edit(choice.edit)) && selectColumn(finding);
  const choices = finding.choices.map((choice) =>
    button(choice.label, () => settle(choice), { disabled, "data-key": `${finding.id} ${choice.label}` }),
  );
  return h(
    "li",
    { class: finding.level },
    h(
      "button",
      {
        type: "button",
        class: "finding",
        "data-key": finding.id,
        "aria-pressed": pressed,
        onclick: () => show(finding),
      },
      h("b", {}, finding.column ?? "Rows"),
      h("span", { class: "count" }, number(finding.count)),
      h("span", {}, sentence(words) + figures(finding)),
      !finding.has_rows && finding.examples.slice(0, 2).map((example) => h("code", {}, example)),
    ),
    choices.length > 0 && h("div", { class: "buttons" }, choices),
  );
}

export function findingList(wanted) {
  const findings =
    store.checked?.findings.filter((finding) => finding.topic !== "waiting_suggestions" && wanted(finding)) ?? [];
  return findings.length > 0 && h("ul", { class: isChecked() ? "findings" : "findings outdated" }, findings.map(item));
}

export function allFindings() {
  if (!store.checked) return h("p", { class: "hint" }, "Checking…");
  if (!store.checked.findings.length) return h("p", { class: "hint" }, "Nothing was found.");
  const sections = Object.entries(HEADINGS).map(([level, heading]) => {
    const list = findingList((finding) => finding.level === level);
    return list && [h("h3", {}, heading), list];
  });
  return [h("p", { class: "hint" }, "Counts are of the whole table. Select one to see its rows."), sections];
}
