// The balance of rows, and what can be done with the whole plan.

import { button, byId, download, h, number, plural, redraw } from "./dom.js";
import { notify } from "./notice.js";
import { offerRun } from "./run.js";
import { ask } from "./server.js";
import { inTurn, isChecked, step, store, update, watch } from "./store.js";

export const save = (overwrite = false) =>
  inTurn(async (revision) => {
    try {
      update({ draft: await ask("save", { revision, overwrite }) });
      notify(`Saved ${store.about.file}.`);
    } catch (refusal) {
      if (!refusal.conflict) throw refusal;
      notify(refusal.error, "error", [
        button("Download this plan", () => download(`${store.about.name}.yaml`, store.draft.yaml)),
        button("Overwrite the file", () => save(true)),
      ]);
    }
  });

const notebook = () =>
  inTurn(async (revision) => {
    const made = await ask("notebook", { revision });
    download("clean.ipynb", made.notebook);
    const landing = made.landed ? "" : " To make that table from your file, use lakewash land.";
    notify(`clean.ipynb reads the table ${made.table}.${landing}`, "lasting");
  });

function balance() {
  if (!isChecked()) return h("span", { class: "working" }, `Checking all ${plural(store.about.rows, "row")}…`);
  const { counts, findings } = store.checked;
  const figure = (count, what) => h("span", {}, h("b", {}, number(count)), ` ${what}`);
  return [
    findings.some((finding) => finding.level === "stop") &&
      button("A clean would stop", () => update({ tab: "Findings" }), { class: "stop" }),
    figure(counts.rows_in, counts.rows_in === 1 ? "row" : "rows"),
    " = ",
    figure(counts.rows_out, "cleaned"),
    " + ",
    figure(counts.rows_rejected, "rejected"),
    h("span", { class: "apart" }, figure(counts.values_changed, "values changed")),
  ];
}

watch(["draft", "checked"], () => redraw(byId("balance"), balance()));

watch(["draft"], () => {
  const { about, draft } = store;
  document.title = `${about.name} · lakewash review`;
  byId("name").textContent = about.name;
  byId("name").title = about.source;
  redraw(
    byId("actions"),
    button("Undo", () => step(-1), { class: "quiet", disabled: !draft.can_undo, title: "Ctrl+Z" }),
    button("Redo", () => step(1), { class: "quiet", disabled: !draft.can_redo, title: "Ctrl+Shift+Z" }),
    button("Save plan", () => save(), { title: `To ${about.file} (Ctrl+S)` }),
    button("Notebook", notebook, { title: "Download the PySpark notebook" }),
    button("Run clean", offerRun, { class: "primary" }),
  );
});
