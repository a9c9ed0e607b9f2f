// The controls of the forms. Each `change` resolves to whether the plan took it.

import { button, h } from "./dom.js";

let made = 0;

export function field(label, control, ...more) {
  const input = control.matches("input, select") ? control : control.querySelector("input, select");
  Object.assign(input, { id: `field-${++made}` }).dataset.key = label;
  return h("div", { class: "field" }, h("label", { for: input.id }, label), h("div", {}, control, more));
}

export const group = (title, ...fields) => h("fieldset", {}, h("legend", {}, title), fields);

export const options = (choices, chosen) =>
  choices.map(([value, words]) => h("option", { value, selected: value === chosen }, words));

// A value that is not among the choices is shown as it is. The empty choice stands for null.
export function select(choices, chosen, change) {
  const known = choices.some(([value]) => value === (chosen ?? "")) ? choices : [...choices, [chosen, chosen]];
  const onchange = async ({ target }) => (await change(target.value || null)) || (target.value = chosen ?? "");
  return h("select", { onchange, onkeydown: openOnArrow }, options(known, chosen ?? ""));
}

// On a closed list an arrow would choose, and so edit the plan with, every option on the way.
function openOnArrow(event) {
  if (!event.key.startsWith("Arrow") || !CSS.supports("selector(:open)") || event.target.matches(":open")) return;
  event.target.showPicker();
  event.preventDefault();
}

export const input = (attributes) =>
  h("input", { type: "text", spellcheck: "false", autocomplete: "off", ...attributes });

export function form(submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return h("form", { onsubmit }, children);
}

// Taken on Enter, or with the button that appears once it is typed in.
export function text(value, change, placeholder = "") {
  const apply = h("button", { hidden: true }, "Apply");
  const box = input({ value, placeholder, oninput: () => (apply.hidden = box.value === (value ?? "")) });
  return form(() => change(box.value || null), box, apply);
}

export function checkbox(label, checked, change) {
  const onchange = async ({ target }) => (await change(target.checked || null)) || (target.checked = checked);
  return h("label", { class: "tick" }, h("input", { type: "checkbox", checked, onchange, "data-key": label }), label);
}

export function chips(items, change, words = (item) => item) {
  const without = (position) => (items.length > 1 ? items.toSpliced(position, 1) : null);
  const remove = (item, position) =>
    button("×", () => change(without(position)), {
      "aria-label": `Remove ${words(item)}`,
      "data-key": `× ${words(item)}`,
    });
  return h(
    "ul",
    { class: "chips" },
    items.map((item, position) => h("li", {}, h("span", {}, words(item)), remove(item, position))),
  );
}

export const list = (label, items, change, placeholder) =>
  field(
    label,
    text(null, (item) => item && change([...items, item]), placeholder),
    chips(items, change),
  );
