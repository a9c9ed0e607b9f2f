// The plan's text, with the lines that the last edit changed marked. It can also be typed in.

import { button, byId, h, redraw } from "./dom.js";
import { edit, store, watch } from "./store.js";

let [shown, earlier] = [null, null];
let editor = null;

function lines() {
  const [now, before] = [shown, earlier ?? shown].map((text) => text.trimEnd().split("\n"));
  const first = now.findIndex((text, position) => text !== before[position]);
  const last = now.findLastIndex((text, position) => text !== before.at(position - now.length));
  const replaced = new Set(before.slice(first, last + 1 + before.length - now.length));
  const isNew = (text, position) => position >= first && position <= last && !replaced.has(text);
  const line = (text, position) => h(isNew(text, position) ? "mark" : "span", {}, `${text}\n`);
  return h("pre", { tabindex: 0, "aria-label": "The plan's text" }, now.map(line));
}

// Applying typed text would undo any edit made meanwhile, so the other controls wait.
function type(on) {
  for (const id of ["panel", "actions"]) byId(id).inert = on;
  editor = on ? h("textarea", { "aria-label": "The plan's text", spellcheck: "false", wrap: "off" }, shown) : null;
  draw();
  (editor ?? byId("plan").querySelector("button")).focus();
}

async function apply() {
  if (await edit({ op: "text", yaml: editor.value })) type(false);
}

function draw() {
  const { about, draft } = store;
  if (draft.yaml !== shown) [shown, earlier] = [draft.yaml, shown];
  const scrolled = byId("plan").querySelector("pre")?.scrollTop ?? 0;
  const text = editor ?? lines();
  const quiet = { class: "quiet" };
  redraw(
    byId("plan"),
    h(
      "div",
      { class: "title" },
      h("h2", { title: about.file }, about.file.split(/[\\/]/).at(-1)),
      h("span", { id: "saved", class: draft.saved ? null : "unsaved" }, draft.saved ? "saved" : "not saved"),
      editor
        ? [button("Cancel", () => type(false), quiet), button("Apply", apply)]
        : button("Edit text", () => type(true), quiet),
    ),
    text,
  );
  const mark = text.querySelector("mark");
  text.scrollTop = mark ? mark.offsetTop - text.clientHeight / 3 : scrolled;
}

watch(["draft"], draw);
