// What the page knows. Only the server changes the plan.

import { button } from "./dom.js";
import { dismiss, notify } from "./notice.js";
import { ask, pause } from "./server.js";

export const store = {
  about: null,
  draft: null, // The plan.
  checked: null, // The whole table's figures, which may be of an earlier plan.
  grid: null,
  view: { rows: "sample", sort: null, descending: false, page: 0 },
  column: null, // As `keyOf` gives it.
  row: -1, // A position in the grid; -1 is the header.
  tab: "Findings",
};

export const keyOf = (column) => (column.source === null ? `added ${column.name}` : `source ${column.source}`);
export const isChecked = () => store.checked?.revision === store.draft.revision;

const watchers = [];

export function watch(keys, draw) {
  watchers.push({ keys, draw });
}

export function update(changes) {
  const changed = Object.keys(changes).filter((key) => store[key] !== changes[key]);
  Object.assign(store, changes);
  for (const { keys, draw } of watchers) if (keys.some((key) => changed.includes(key))) draw();
}

let looks = 0;
let waiting = 0;
let queue = Promise.resolve();

async function busy(work) {
  document.body.ariaBusy = ++waiting > 0;
  try {
    return await work();
  } catch (refusal) {
    if (refusal instanceof Error) throw refusal;
    const choices = (refusal.choices ?? []).map((choice) => button(choice.label, () => edit(choice.edit)));
    notify(refusal.error, "error", choices);
    if (refusal.outdated) await load();
    return false;
  } finally {
    document.body.ariaBusy = --waiting > 0;
  }
}

// One request about the plan at a time, each about the plan that the one before left.
export function inTurn(work) {
  const before = queue;
  return (queue = busy(async () => {
    await before.catch(() => {});
    dismiss();
    return work(store.draft.revision);
  }));
}

export async function load() {
  update({ about: store.about ?? (await ask("about")), draft: await ask("state") });
  look();
}

export function look(changes = {}) {
  const view = (store.view = { ...store.view, ...changes });
  const turn = ++looks;
  return busy(async () => {
    let checked = await ask("look", view);
    while (!checked && turn === looks) checked = await pause(500).then(() => turn === looks && ask("look", view));
    if (turn !== looks) return;
    if (checked.revision > store.draft.revision) await queue;
    if (turn !== looks) return;
    if (checked.revision !== store.draft.revision) return load();
    const moved = Object.keys(changes).length > 0;
    const row = moved ? -1 : checked.grid.numbers.indexOf(store.grid?.numbers[store.row]);
    update({ checked, grid: checked.grid, view: checked.view, row });
  });
}

function adopt(draft) {
  update({ draft, grid: draft.grid ?? store.grid });
  look();
  return true;
}

// Each resolves to whether it was made.
export const edit = (edit) => inTurn(async (revision) => adopt(await ask("edit", { revision, edit })));
export const set = (at, values) => edit({ op: "set", at, values });
export const step = (by) => inTurn(async (revision) => adopt(await ask("step", { revision, by })));

export function sortBy(name, descending) {
  const again = store.view.sort === name && store.view.descending === descending;
  look({ sort: again ? null : name, descending, page: 0 });
}
