// One message at a time. An error stays until it is closed or the next request is made.

import { button, byId, h, redraw } from "./dom.js";

let timer;

export function notify(message, level = "done", buttons = []) {
  clearTimeout(timer);
  const close = button("×", dismiss, { class: "quiet", "aria-label": "Close" });
  byId("notice").className = buttons.length ? "question" : level;
  redraw(byId("notice"), h("p", {}, message), close, buttons.length > 0 && h("div", { class: "buttons" }, buttons));
  buttons[0]?.focus();
  if (level === "done") timer = setTimeout(dismiss, 4000);
}

export function dismiss() {
  if (byId("notice").contains(document.activeElement)) byId("grid").focus();
  byId("notice").replaceChildren();
}
