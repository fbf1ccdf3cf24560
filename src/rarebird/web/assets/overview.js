// What is in an upload: its classes and its columns.
import { bars, h, percent, select, whole } from "./dom.js";

const KINDS = ["number", "category", "date", "text"];
export const MOST_COLUMNS = 300;

export function classBalance({ classes, targets }) {
  if (!classes.length) return h("p.note", targets.length ? `${targets.length} labels, each present or absent.` : "Choose what to predict to see its classes.");
  const total = classes.reduce((sum, [, rows]) => sum + rows, 0);
  const shown = classes.length > 12 ? [...classes.slice(0, 6), ...classes.slice(-6)] : classes;
  return [
    bars(shown.map(([label, rows], n) => [label, rows / shown[0][1], `${whole(rows)} (${percent(rows / total)})`, n === shown.length - 1])),
    shown.length < classes.length && h("p.note", `The largest and smallest of ${classes.length} classes.`)];
}

/** `change` is given "use" or "kind", a column's name, and what the user wants of it. */
export function columnTable({ columns, targets }, change) {
  function row({ name, kind, used, examples, distinct, blank }) {
    const fixed = targets.includes(name) || kind === "image";
    const use = h("input", { type: "checkbox", checked: used, disabled: fixed, "aria-label": `Learn from ${name}`,
      onchange: () => change("use", name, use.checked) });
    const kinds = select(KINDS, { value: kind, "aria-label": `Kind of ${name}`, onchange: () => change("kind", name, kinds.value) });
    return h(used || fixed ? "tr" : "tr.unused", h("td", use), h("th", { scope: "row" }, name),
      h("td", fixed ? (kind === "image" ? "photo" : "to predict") : kinds),
      h("td.values", examples.join(", "), kind === "category" && distinct > examples.length && ` … (${whole(distinct)})`),
      h("td.figure", whole(blank)));
  }

  return [
    h("table",
      h("thead", h("tr", ["Use", "Column", "Kind", "Values"].map((name) => h("th", { scope: "col" }, name)), h("th.figure", { scope: "col" }, "Blank"))),
      h("tbody", columns.slice(0, MOST_COLUMNS).map(row))),
    columns.length > MOST_COLUMNS && h("p.note", `The first ${MOST_COLUMNS} are shown.`)];
}
