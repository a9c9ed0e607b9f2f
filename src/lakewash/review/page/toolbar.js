// Which rows the grid shows, and a way to reach any column.

import { button, byId, h, number, plural, redraw } from "./dom.js";
import { options } from "./fields.js";
import { keyOf, look, store, update, watch } from "./store.js";

function described({ view, grid, total, first, count }) {
  if (view.rows === "sample" && grid.numbers.length < total)
    return `A sample of ${number(grid.numbers.length)} of ${plural(total, "row")}, with rows of every finding`;
  const which =
    count < total ? `${number(first + 1)}–${number(first + count)} of ${plural(total, "row")}` : plural(total, "row");
  return grid.numbers.length > count ? `${which}, beside the others of their group` : which;
}

function draw() {
  const { checked } = store;
  const { view, findings } = checked;
  const whole = view.rows === "sample" && checked.grid.numbers.length === checked.total;
  const more = view.rows !== "sample" && checked.first + checked.count < checked.total;
  const choices = [
    ["sample", whole ? "All rows" : "Sample"],
    ...(whole ? [] : [["all", "All rows"]]),
    ["rejected", "Rejected rows"],
    ["changed", "Changed rows"],
    ...findings
      .filter((finding) => finding.has_rows)
      .map(({ id, column, rule }) => [id, `${column ?? "rows"}: ${rule}`]),
  ];
  const onchange = ({ target }) =>
    look({ rows: target.value, page: 0, ...(target.value === "sample" && { sort: null }) });
  const turn = (label, name, by, disabled) =>
    button(label, () => look({ page: view.page + by }), { class: "quiet", "aria-label": name, disabled });
  redraw(
    shown,
    h("select", { "aria-label": "Rows to show", "data-key": "rows", onchange }, options(choices, view.rows)),
    (view.page > 0 || more) && [turn("‹", "Previous page", -1, !view.page), turn("›", "Next page", 1, !more)],
    h("span", { id: "showing" }, described(checked)),
  );
}

function goTo(event) {
  event.preventDefault();
  const wanted = search.value.toLowerCase();
  const named = (test) => store.grid?.columns.find((column) => test(column.name.toLowerCase()));
  const column = named((name) => name === wanted) ?? named((name) => name.includes(wanted));
  if (!wanted || !column) return;
  search.value = "";
  update({ column: keyOf(column), row: -1, tab: "Column" });
  byId("grid").focus();
}

const shown = h("div");
const names = h("datalist", { id: "names" });
const search = h("input", { type: "text", list: "names", placeholder: "Go to column", "aria-label": "Go to column" });
byId("toolbar").append(shown, h("form", { onsubmit: goTo, onchange: goTo }, search, names));

watch(["checked"], draw);
watch(["grid"], () =>
  redraw(
    names,
    store.grid.columns.map((column) => h("option", { value: column.name })),
  ),
);
