// The dialog that runs the clean.

import { button, byId, h, number, plural, redraw } from "./dom.js";
import { ask, pause } from "./server.js";
import { store } from "./store.js";

const dialog = byId("run");
const close = (label) => button(label, () => dialog.close());
let running = false;

function show(title, body, ...buttons) {
  redraw(dialog, h("h2", { id: "run-title" }, title), body, h("div", { class: "buttons" }, buttons));
  dialog.querySelector("button:last-child")?.focus();
}

export function offerRun() {
  dialog.showModal();
  if (running) return;
  const { about, draft } = store;
  show(
    `Clean ${plural(about.rows, "row")}`,
    [
      h(
        "p",
        {},
        about.appends ? "This adds to " : "This writes ",
        h("code", {}, about.target),
        ", with its rejects, its changes and a report.",
      ),
      about.purges && h("p", {}, "It deletes every earlier version, load and report of that table."),
      !draft.saved &&
        h("p", {}, "It uses the plan as shown, which is not yet saved to ", h("code", {}, about.file), "."),
    ],
    close("Cancel"),
    button("Run", run, { class: "primary" }),
  );
}

async function run() {
  const [stage, bar] = [h("p", { role: "status" }, "Starting…"), h("progress", { "aria-label": "Progress" })];
  show("Cleaning", [stage, bar]);
  running = true;
  try {
    await ask("run", { revision: store.draft.revision });
    let status;
    while ((status = await ask("progress")).stage) {
      stage.textContent = `${status.stage}…`;
      if (status.share === null) bar.removeAttribute("value");
      else bar.value = status.share;
      await pause(150);
    }
    if (status.error) throw status;
    show(status.summary.status === "unchanged" ? "Already loaded" : "Cleaned", outcome(status.summary), close("Close"));
  } catch (refusal) {
    show("Not cleaned", h("p", { class: "failure" }, refusal.error), close("Close"));
  }
  running = false;
  if (!dialog.open) dialog.showModal();
}

function outcome(summary) {
  if (summary.status === "unchanged") return h("p", {}, "The table already has this load. Nothing was written.");
  const places = Object.entries({ ...summary.tables, report: summary.report });
  return [
    h(
      "p",
      {},
      `${plural(summary.rows_in, "row")} = ${number(summary.rows_out)} cleaned + ${number(summary.rows_rejected)} rejected`,
    ),
    h(
      "dl",
      {},
      places.map(([what, path]) => [h("dt", {}, what), h("dd", {}, h("code", {}, path))]),
    ),
  ];
}
