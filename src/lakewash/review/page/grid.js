// The grid. Only the cells in sight exist, so its size does not matter.

import { cellOf, valueOf } from "./cells.js";
import { chart } from "./chart.js";
import { byId, h, number, own, redraw } from "./dom.js";
import { isChecked, keyOf, sortBy, store, update, watch } from "./store.js";

const [ROW, HEAD, GUTTER, MARGIN] = [26, 112, 68, 4];
const element = byId("grid");
const px = (pixels) => `${pixels}px`;
const widths = new Map();
const ruler = h("canvas").getContext("2d");
let edges = [0];
let drawn;

const selected = () => store.grid.columns.findIndex((column) => keyOf(column) === store.column);

// A column never narrows, so that an edit moves nothing that it need not.
function measure() {
  edges = [0];
  ruler.font = `13px ${getComputedStyle(element).fontFamily}`;
  const width = (text) => Math.ceil(ruler.measureText(text?.slice(0, 50) ?? "").width);
  for (const column of store.grid.columns) {
    const longest = Math.max(...column.values.slice(0, 30).map(width));
    const least = Math.max(widths.get(keyOf(column)) ?? 0, /^(date|time)/.test(column.type) ? 156 : 112);
    widths.set(keyOf(column), Math.min(Math.max(least, longest + 20, Math.ceil(1.15 * width(column.name)) + 36), 232));
    edges.push(edges.at(-1) + widths.get(keyOf(column)));
  }
}

function range(from, to, count) {
  const [first, last] = [Math.max(from - MARGIN, 0), Math.min(to + MARGIN, count)];
  return Array.from({ length: Math.max(last - first, 0) }, (_, offset) => first + offset);
}

function inSight() {
  const { scrollTop, scrollLeft, clientHeight, clientWidth } = element;
  const columnAt = (left) => edges.findLastIndex((edge) => edge <= Math.max(left, 0));
  return [
    range(Math.floor(scrollTop / ROW), Math.ceil((scrollTop + clientHeight) / ROW), store.grid.numbers.length),
    range(columnAt(scrollLeft), columnAt(scrollLeft + clientWidth), store.grid.columns.length),
  ];
}

function cell(role, row, index, attributes, ...children) {
  const column = store.grid.columns[index];
  const active = row === store.row && keyOf(column) === store.column;
  const place = {
    role,
    id: `cell-${row}-${index}`,
    "aria-colindex": index + 2,
    "aria-selected": String(active),
    style: { left: px(GUTTER + edges[index]), width: px(edges[index + 1] - edges[index]) },
    onclick: () => update({ column: keyOf(column), row, tab: row < 0 ? "Column" : store.tab }),
  };
  return h("div", { ...place, ...attributes }, children);
}

const sortNext = ({ name }) => sortBy(name, store.view.sort === name);

function header(index) {
  const column = store.grid.columns[index];
  const order = store.view.sort !== column.name ? null : store.view.descending ? "descending" : "ascending";
  const onclick = (event) => {
    event.stopPropagation();
    element.focus();
    sortNext(column);
  };
  const sort = { type: "button", tabindex: -1, "aria-label": `Sort by ${column.name}`, onclick };
  return cell(
    "columnheader",
    -1,
    index,
    {
      "aria-sort": order,
      class: [keyOf(column) === store.column && "current", column.source === null && "added"].filter(Boolean).join(" "),
    },
    h("b", { title: column.name }, column.name),
    h("button", sort, { ascending: "↑", descending: "↓" }[order] ?? "↕"),
    h("small", {}, column.type),
    chart(own(store.checked?.charts, column.name)),
  );
}

function line(row, columns) {
  const { grid } = store;
  const fate = grid.reasons[row] ? "rejected" : grid.unsure.includes(row) ? "undecided" : null;
  const title = fate === "undecided" ? "The whole table will say whether this row is kept" : grid.reasons[row];
  const cells = columns.map((index) => {
    const content = cellOf(grid, grid.columns[index], row);
    const classes = [content.mark, grid.columns[index].numeric && "number"].filter(Boolean).join(" ");
    return cell("gridcell", row, index, { class: classes }, valueOf(content));
  });
  return h(
    "div",
    { role: "row", class: fate, "aria-rowindex": row + 2, style: { top: px(HEAD + row * ROW) } },
    h("div", { role: "rowheader", title, "aria-description": fate }, grid.numbers[row]),
    cells,
  );
}

function draw() {
  if (!store.grid) return;
  const [rows, columns] = (drawn = inSight());
  const { grid, checked, about } = store;
  const sampled = checked.charted < about.rows && `Charts from a sample of ${number(checked.charted)} rows`;
  const corner = h("div", { role: "columnheader", "aria-label": "Row in the source" }, sampled);
  const size = { width: px(GUTTER + edges.at(-1)), height: px(HEAD + grid.numbers.length * ROW) };
  element.classList.toggle("checking", !isChecked());
  element.ariaRowCount = grid.numbers.length + 1;
  element.ariaColCount = grid.columns.length + 1;
  element.setAttribute("aria-activedescendant", `cell-${store.row}-${selected()}`);
  const head = h("div", { role: "row", class: "head", "aria-rowindex": 1 }, corner, columns.map(header));
  redraw(
    element,
    h(
      "div",
      { role: "rowgroup", style: size },
      head,
      rows.map((row) => line(row, columns)),
    ),
  );
}

function reveal() {
  const index = store.grid ? selected() : -1;
  const within = (now, start, end, room) => Math.min(Math.max(now, end - room), start);
  if (index >= 0)
    element.scrollLeft = within(element.scrollLeft, edges[index], edges[index + 1], element.clientWidth - GUTTER);
  if (store.row >= 0)
    element.scrollTop = within(element.scrollTop, store.row * ROW, (store.row + 1) * ROW, element.clientHeight - HEAD);
}

element.addEventListener("keydown", (event) => {
  if (!store.grid?.columns.length || event.altKey) return;
  const { columns, numbers } = store.grid;
  const page = Math.floor((element.clientHeight - HEAD) / ROW);
  const far = event.ctrlKey || event.metaKey;
  const move = {
    ArrowUp: [-1, 0],
    ArrowDown: [1, 0],
    ArrowLeft: [0, -1],
    ArrowRight: [0, 1],
    PageUp: [-page, 0],
    PageDown: [page, 0],
    Home: [far ? -Infinity : 0, -Infinity],
    End: [far ? Infinity : 0, Infinity],
  }[event.key];
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  const column = columns[clamp(selected() + (move?.[1] ?? 0), 0, columns.length - 1)];
  if (move) update({ row: clamp(store.row + move[0], -1, numbers.length - 1), column: keyOf(column) });
  else if (event.key === "s" && !far) sortNext(column);
  else if (event.key === "Enter") {
    update({ column: keyOf(column), tab: "Column" });
    byId("panel").querySelector("input, button")?.focus();
  } else return;
  event.preventDefault();
});

element.addEventListener("scroll", () => store.grid && String(inSight()) !== String(drawn) && draw());
new ResizeObserver(draw).observe(element);

let shown;
watch(["grid"], measure);
watch(["view"], () => shown !== (shown = JSON.stringify(store.view)) && element.scrollTo({ top: 0 }));
watch(["column", "row"], reveal);
watch(["grid", "column", "row"], draw);
