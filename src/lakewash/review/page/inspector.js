// What the selected cell was, what it becomes, and why.

import { cellOf, valueOf } from "./cells.js";
import { byId, h, redraw } from "./dom.js";
import { keyOf, store, watch } from "./store.js";

const LEGEND = { changed: "changed", invalid: "invalid", flagged: "flagged", rejected: "rejected row" };

const legend = () => [
  h("p", {}, "Select a cell for its original and its rule, or a header to edit the column."),
  h(
    "p",
    { class: "legend" },
    Object.entries(LEGEND).map(([mark, words]) => h("span", { class: mark }, words)),
  ),
];

const quoted = (cell) => h("code", {}, valueOf(cell));

function story(grid, column, row) {
  const cell = cellOf(grid, column, row);
  const marks = cell.marks.filter(
    (mark) => mark.message || !cell.marks.some((other) => other.message && other.rule === mark.rule),
  );
  const rules = marks.map((mark) => h("span", { class: mark.mark }, h("b", {}, mark.rule), ` ${mark.message}`));
  const same = cell.original === undefined || (cell.original === cell.value && !cell.unsure);
  const rest =
    cell.original === undefined ? "Added by the plan." : same ? "As in the source." : "Written in its type's form.";
  return [
    h(
      "p",
      {},
      h("span", { class: "place" }, `Row ${grid.numbers[row]} · ${column.name}`),
      !same && [quoted({ value: cell.original }), " → "],
      cell.value !== undefined && quoted(cell),
      grid.lines[row] !== null && quoted({ value: grid.lines[row] }),
    ),
    h(
      "p",
      { class: "rules" },
      cell.reason &&
        h("span", { class: "rejected" }, h("b", {}, cell.reason), " the row goes to the rejects, as it came"),
      rules,
      cell.unsure ? "This depends on the whole table, which is being checked." : !cell.reason && !rules.length && rest,
    ),
  ];
}

watch(["grid", "column", "row"], () => {
  const { grid, row } = store;
  const column = grid?.columns.find((shown) => keyOf(shown) === store.column);
  redraw(byId("inspector"), column && row >= 0 && row < grid.numbers.length ? story(grid, column, row) : legend());
});
