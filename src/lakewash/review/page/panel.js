// The tabs beside the grid.

import { columnFindings, columnForm } from "./column.js";
import { byId, h, redraw } from "./dom.js";
import { allFindings } from "./findings.js";
import { store, update, watch } from "./store.js";
import { suggestionList } from "./suggestions.js";
import { tableForm } from "./table.js";

const PANELS = { Findings: allFindings, Suggestions: suggestionList, Column: columnForm, Rows: tableForm };
const names = () => Object.keys(PANELS).filter((name) => name !== "Suggestions" || store.draft.plan.suggestions);
const current = () => (names().includes(store.tab) ? store.tab : "Findings");

function drawTabs() {
  const open = {
    Findings: store.checked?.findings.filter((finding) => ["stop", "decide"].includes(finding.level)),
    Suggestions: store.draft.plan.suggestions?.filter((suggestion) => suggestion.accept === undefined),
  };
  const tab = (name) => {
    const chosen = name === current();
    const attributes = { role: "tab", "aria-selected": String(chosen), tabindex: chosen ? 0 : -1, "data-key": name };
    const badge = open[name]?.length > 0 && h("span", { class: "badge", title: "To decide" }, open[name].length);
    return h("button", { ...attributes, onclick: () => update({ tab: name }) }, name, badge);
  };
  redraw(byId("tabs"), names().map(tab));
}

function drawPanel() {
  byId("panel").ariaLabel = current();
  redraw(byId("panel"), PANELS[current()]());
}

byId("tabs").addEventListener("keydown", ({ key }) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (!by) return;
  update({ tab: names().at((names().indexOf(current()) + by) % names().length) });
  byId("tabs").querySelector("[aria-selected=true]").focus();
});

watch(["draft", "checked", "tab"], drawTabs);
watch(["draft", "tab"], drawPanel);
watch(["tab"], () => byId("panel").scrollTo({ top: 0 }));
watch(["column"], () => current() === "Column" && drawPanel());
// A check may end while a form is being typed in, so it redraws only the findings.
watch(["checked"], () => {
  if (["Findings", "Suggestions"].includes(current())) drawPanel();
  else if (byId("column-findings")) redraw(byId("column-findings"), columnFindings());
});
