// Why a case got its prediction: by column, by word and by part of a photo.
import { h, percent } from "./dom.js";

const MOST = 8;

function byColumn(reasons) {
  const largest = Math.max(...reasons.map((own) => Math.abs(own.effect)), 0.01);
  return h("table.reasons", h("tbody", reasons.slice(0, MOST).map(({ column, value, typical, effect }) => h("tr",
    h("th", { scope: "row" }, column, h("span.note", `${value.slice(0, 40) || "not known"}${typical && typical !== value ? ` (typically ${typical})` : ""}`)),
    h("td.swing", h(effect > 0 ? "span.raises" : "span.lowers", { style: { width: `${(50 * Math.abs(effect)) / largest}%` } })),
    h("td.figure", `${effect > 0 ? "+" : "−"}${Math.abs(100 * effect).toFixed(1)}`)))));
}

function byWord(spans) {
  const largest = Math.max(...spans.map((own) => Math.abs(own.effect)), 0.25);
  return h("blockquote", spans.map(({ text, effect }) => (effect
    ? h("mark", { style: { background: `rgb(${effect > 0 ? "255 110 0" : "0 114 178"} / ${(0.55 * Math.abs(effect)) / largest})` } }, text)
    : text)));
}

export function reasons(found, label) {
  const what = label || found.explained;
  const moved = found.reasons.filter((own) => Math.abs(own.effect) >= 0.0005);
  const texts = Object.values(found.words).filter((spans) => spans.length);
  const alone = found.reasons.length === 1 && texts.length + found.pictures.length > 0;
  return [
    h("h3", "Why"),
    h("p.note", `Orange raises the chance of “${what}”, and blue lowers it.`,
      !alone && ` For a typical case that chance is ${percent(found.typical)}, and the figures are percentage points added to it.`),
    !alone && byColumn(moved), texts.map(byWord),
    found.pictures.map((pair) => h("div.pictures", pair.map((data, n) => h("img", {
      src: `data:image/jpeg;base64,${data}`, alt: n ? "The parts that mattered, in colour" : "The photo as the model saw it" })))),
  ];
}
