// The slider that trades missed cases for false alarms.
import { api, query } from "./api.js";
import { action, card, field, fill, h, inWords, select } from "./dom.js";

const TILES = [["found", "cases found"], ["missed", "cases missed"], ["falsely_flagged", "falsely flagged"]];
const figure = (n) => (n < 9.95 && n > 0 ? n.toFixed(1) : Math.round(n).toString());
const exact = (share) => `${+(100 * share).toPrecision(3)}%`;

async function slider(run, label, target) {
  const { problem, table: every, threshold, note } = await api(`thresholds?${query({ run, target })}`);
  if (problem) return h("p.note", problem);
  // Far below the share of cases, every threshold does much the same.
  const least = Math.min(0.01, (every[0].found + every[0].missed) / 20000, threshold ?? 1);
  const table = every.filter((own) => own.threshold >= least);
  const now = table.findIndex((own) => own.threshold === (threshold ?? 0.5));
  const range = h("input", { type: "range", min: 0, max: table.length - 1, value: now, oninput: draw });
  const [sentence, tiles, strip, said] = [h("p"), h("div.tiles"), h("div.strip", { "aria-hidden": "true" }), h("div")];

  function draw() {
    const row = table[range.value];
    fill(sentence, `Say “${inWords(label.name, label.positive)}” from `, h("strong", exact(row.threshold)), row.threshold === threshold && " (as saved)", ". Of 1,000 like those it was tested on:");
    fill(tiles, TILES.map(([name, words]) => h(`div.${name}`, h("strong", figure(row[name])), words)));
    fill(strip, TILES.map(([name]) => h(`span.${name}`, { style: { width: `${row[name] / 10}%` } })));
    range.ariaValueText = `${exact(row.threshold)}: ${TILES.map(([name, words]) => `${figure(row[name])} ${words}`).join(", ")}`;
  }

  draw();
  const save = action("button", "Save a model with this threshold", said, async () => {
    const saved = await api(`thresholds?${query({ run })}`, { threshold: table[range.value].threshold, target });
    location.hash = `#/run/${saved.id}`;
  });
  return [field("Threshold", range), sentence, tiles, strip,
    h("p.note", threshold === null && "As saved, the model weighs all its classes and has no one threshold. ", note), said, h("div.buttons", save)];
}

export async function thresholds(run, labels) {
  const place = h("div");
  const several = labels.length > 1;
  const which = select(labels.map((own) => own.name), { onchange: show });
  async function show() {
    fill(place, await slider(run, labels[which.selectedIndex], several ? which.value : null));
  }
  await show();
  return card("Missed cases or false alarms", several && field("Label", which), place);
}
