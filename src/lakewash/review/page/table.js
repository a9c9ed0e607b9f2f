// The form for what concerns whole rows.

import { chosenColumn } from "./column.js";
import { button, h, own } from "./dom.js";
import { checkbox, chips, field, form, group, input, options, select, text } from "./fields.js";
import { edit, set, store } from "./store.js";

const KEEP = [
  ["all", "All rows; only report"],
  ["distinct", "All but exact repeats"],
  ["first", "The first of each key"],
  ["last", "The last of each key"],
];

export function tableForm() {
  const { plan, columns } = store.draft;
  const dropped = columns.filter((column) => own(plan.columns, column.source)?.drop);
  const restore = (column) => button(`Restore ${column.name}`, () => set(["columns", column.source], { drop: null }));
  const limit = (label, name) =>
    field(
      label,
      text(plan.stop_if?.[name], (value) => set(["stop_if"], { [name]: value }), "Rows, or a share such as 5%"),
    );
  return [
    group("Keep only the rows where", filterFields(plan, columns)),
    group("Duplicates", duplicateFields(plan.duplicates, columns)),
    dropped.length > 0 && group("Dropped columns", h("div", { class: "buttons" }, dropped.map(restore))),
    group(
      "Stop the run at more than",
      limit("Rejected", "rejected"),
      limit("Invalid", "invalid"),
      checkbox("Stop if the data no longer fits the plan", plan.stop_if?.drift ?? false, (drift) =>
        set(["stop_if"], { drift }),
      ),
    ),
  ];
}

function filterFields(plan, columns) {
  const column = h(
    "select",
    {},
    options(
      columns.map((column) => [column.source, column.name]),
      chosenColumn()?.source,
    ),
  );
  const value = input();
  const onchange = () => (value.disabled = test.value.endsWith("missing"));
  const test = h("select", { onchange }, options(store.about.tests.map((name) => [name, name])));
  const add = () => edit({ op: "filter", column: column.value, test: test.value, value: value.value });
  const now = chips(plan.filter ? [plan.filter] : [], () => set([], { filter: null }));
  return [
    form(
      add,
      field("Column", column),
      field("Test", test),
      field("Value", h("div", { class: "beside" }, value, h("button", { "data-key": "filter" }, "Filter")), now),
    ),
    checkbox("Reject empty rows", plan.drop_empty_rows ?? false, (drop_empty_rows) => set([], { drop_empty_rows })),
  ];
}

function duplicateFields(spec, columns) {
  const keep = spec ? (spec.keep ?? "first") : "all";
  const put = (values) => set(["duplicates"], { keep, ...values });
  const named = (reference) => columns.find((column) => column.reference === reference)?.name ?? reference;
  const chosen = (label, part) => {
    const now = spec?.[part] ?? [];
    const left = columns.filter((column) => !now.includes(column.reference) && !now.includes(column.name));
    const choices = [["", "Add a column…"], ...left.map((column) => [column.reference, column.name])];
    const change = (names) => put({ [part]: names });
    return field(
      label,
      select(choices, null, (name) => change([...now, name])),
      chips(now, change, named),
    );
  };
  return [
    chosen("Key", "key"),
    chosen("Order by", "order_by"),
    field(
      "Keep",
      select(KEEP, keep, (value) => put({ keep: value })),
    ),
  ];
}
