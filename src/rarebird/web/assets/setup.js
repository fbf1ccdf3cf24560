// The screen between an upload and a run: what is in the data, and what is wanted of it.
import { api } from "./api.js";
import { action, bars, card, counted, field, fill, findings, h, options, percent, problem, select, waiting, whole } from "./dom.js";

const KINDS = ["number", "category", "date", "text"];
const MOST_SHOWN = 300; // columns
const FAIR = [
  ["", "Only report the differences"],
  ["equal-opportunity", "Find the same share of cases in each group"],
  ["equalized-odds", "That, and the same share of false alarms"],
  ["demographic-parity", "Flag the same share of each group"],
  ["equal-accuracy", "Be right equally often in each group"],
];

function radios(name, choices) {
  return choices.map(([value, words, more], n) => h("div.choice",
    h("label", h("input", { type: "radio", name, value, checked: n === 0 }), h("span", words)), more));
}

function aims() {
  const level = (name, value, words) => h("label.level", words[0],
    h("input", { type: "number", name, value, min: 1, max: 100, required: true, step: "any",
      oninput: (event) => (event.target.form.aim.value = name) }), words[1]);
  return radios("aim", [
    ["balanced-accuracy", "Recognise every class equally well, however rare"],
    ["specificity@recall", "Miss few cases", level("specificity@recall", 90, ["Find at least ", " % of them"])],
    ["recall@precision", "Raise few false alarms", level("recall@precision", 80, ["At least ", " % of alarms are right"])],
    ["f1", "Balance missed cases against false alarms (F1)"],
    ["accuracy", "Be right most often, even if rare cases are missed"],
  ]);
}

export async function setUp(page, upload) {
  const first = await api(`uploads/${upload}/overview`, {});
  const picks = { sensitive: new Set(), drop: new Set(), keep: new Set(), kind: new Map() };
  const pick = (choices, settings) => select(choices, { onchange: refresh, ...settings });
  const typed = () => h("input", { type: "text", onchange: refresh });
  const [target, groups, photoId] = [pick([], { required: true }), pick([]), pick([], { required: true })];
  const test = pick([["", "Each value is a class"], ["<", "A case is below…"], [">=", "A case is at or above…"]]);
  const bound = h("input", { type: "number", step: "any", onchange: refresh });
  const cut = h("div.pair", field("Its numbers", test), field("This value", bound));
  const positive = select([]);
  const fair = select(FAIR);
  const reading = {
    sheet: typed(), missing: typed(), encoding: typed(),
    decimal: pick([["", "Work it out"], ["point", "Point: 1.5"], ["comma", "Comma: 1,5"]]),
    dates: pick([["", "Work it out"], ["day-first", "Day first"], ["month-first", "Month first"]]),
  };
  const [sensitive, size, status, balance, notices, table, said] = ["div.ticks", "p.lead", "div", "div", "div", "div.scroll", "div"].map((kind) => h(kind));
  const fairField = field("Treat those groups alike?", fair);
  let columns = [];
  let latest = 0;

  function chosen() {
    const condition = !cut.hidden && test.value && bound.value ? test.value + bound.value : "";
    const all = {
      target: target.value && first.is_table ? [target.value + condition] : [],
      groups: groups.value, photo_id: photoId.value, kind: Object.fromEntries(picks.kind),
      sensitive: [...picks.sensitive], drop: [...picks.drop], keep: [...picks.keep],
      ...Object.fromEntries(Object.entries(reading).map(([name, control]) => [name, control.value])),
    };
    return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== ""));
  }

  async function refresh(event) {
    if (Object.values(reading).includes(event?.target) && event.target !== reading.missing) {
      // The file may now have other columns.
      for (const own of Object.values(picks)) own.clear();
      for (const own of [target, groups, photoId]) own.value = "";
      columns = [];
    }
    for (const own of [picks.sensitive, picks.drop, picks.keep]) own.delete(target.value);
    const column = columns.find((own) => own.name === target.value);
    if (event?.target === target) cut.hidden = !(column?.kind === "number" && column.distinct > 2);
    fairField.hidden = !picks.sensitive.size;
    const mine = ++latest;
    fill(status, waiting("Checking the data…"));
    const answer = await api(`uploads/${upload}/overview`, chosen()).catch((error) => ({ problem: error.message }));
    if (mine === latest) draw(answer);
  }

  function offer(control, blank, names, value = control.value) {
    fill(control, options([["", blank], ...names])).value = names.includes(value) ? value : "";
  }

  function tick(words, checked, onchange, settings) {
    return h("input", { type: "checkbox", checked, onchange: (event) => { onchange(event.target.checked); refresh(); }, "aria-label": words, ...settings });
  }

  function row(own, targets) {
    const fixed = targets.includes(own.name) || own.kind === "image";
    const use = tick(`Learn from ${own.name}`, own.used, (on) => {
      const [undone, done] = on ? [picks.drop, picks.keep] : [picks.keep, picks.drop];
      if (!undone.delete(own.name)) done.add(own.name);
    }, { disabled: fixed });
    const kind = fixed ? (own.kind === "image" ? "photo" : "to predict") : select(KINDS, {
      value: own.kind, "aria-label": `Kind of ${own.name}`,
      onchange: (event) => { picks.kind.set(own.name, event.target.value); refresh(); },
    });
    return h(own.used || fixed ? "tr" : "tr.unused", h("td", use), h("th", { scope: "row" }, own.name), h("td", kind),
      h("td.values", own.examples.join(", "), own.kind === "category" && own.distinct > own.examples.length && ` … (${whole(own.distinct)})`),
      h("td.figure", whole(own.blank)));
  }

  function draw({ overview, problem: wrong }) {
    fill(status, wrong && problem(wrong));
    if (!overview) return void fill(balance);
    const focused = document.activeElement.ariaLabel;
    // A condition adds a column, and a target becomes a category, so the first sight is kept.
    if (!columns.length) columns = overview.columns;
    const names = columns.filter((own) => own.kind !== "image").map((own) => own.name);
    offer(target, "Choose a column…", names, target.value || (overview.targets.length === 1 && overview.targets[0]));
    const others = names.filter((name) => name !== target.value);
    offer(groups, "No, or let rarebird look for one", others);
    offer(photoId, "Choose a column…", names);
    offer(positive, "The rarest", overview.classes.map(([label]) => label));
    const few = columns.filter((own) => others.includes(own.name) && (own.kind === "number" || (own.kind === "category" && own.distinct <= 50)));
    fill(sensitive, few.slice(0, MOST_SHOWN).map(({ name }) => h("label",
      tick(`Check fairness by ${name}`, picks.sensitive.has(name), (on) => picks.sensitive[on ? "add" : "delete"](name)), name)));
    fill(size, `${counted(overview.rows, first.is_table ? "row" : "photo")}${first.is_table ? ` and ${counted(columns.length, "column")}` : ""}.`);
    const total = overview.classes.reduce((sum, [, rows]) => sum + rows, 0);
    const shown = overview.classes.length > 12 ? [...overview.classes.slice(0, 6), ...overview.classes.slice(-6)] : overview.classes;
    fill(balance, total
      ? bars(shown.map(([label, rows], n) => [label, rows / shown[0][1], `${whole(rows)} (${percent(rows / total)})`, n === shown.length - 1]))
      : h("p.note", "Choose what to predict to see its classes."),
      shown.length < overview.classes.length && h("p.note", `The largest and smallest of ${overview.classes.length} classes.`));
    fill(notices, findings(overview.findings) || h("p.note", total ? "The checks found nothing to report." : "The checks run once you choose what to predict."));
    fill(table, h("table",
      h("thead", h("tr", ["Use", "Column", "Kind", "Values"].map((name) => h("th", { scope: "col" }, name)), h("th.figure", { scope: "col" }, "Blank"))),
      h("tbody", overview.columns.slice(0, MOST_SHOWN).map((own) => row(own, overview.targets)))),
      overview.columns.length > MOST_SHOWN && h("p.note", `The first ${MOST_SHOWN} are shown.`));
    if (focused) [...page.querySelectorAll("[aria-label]")].find((own) => own.ariaLabel === focused)?.focus();
  }

  const start = (verb) => async () => {
    if (!form.reportValidity()) return;
    const aim = form.aim.value;
    const settings = {
      ...chosen(), effort: form.effort.value, positive: positive.value || null,
      optimize: aim.includes("@") ? `${aim}=${+(form[aim].value / 100).toFixed(6)}` : aim,
      fair: (!fairField.hidden && fair.value) || null,
    };
    location.hash = `#/run/${(await api("runs", { upload, verb, settings })).id}`;
  };
  const group = (legend, ...parts) => h("fieldset", h("legend", legend), parts);
  const form = h("form", { onsubmit: (event) => event.preventDefault() },
    first.is_table && first.has_zip && field("Which column names each row's photo?", photoId),
    first.is_table && [field("What should the model predict?", target), cut],
    field("Which class matters most?", positive),
    first.is_table && [
      field("Do several rows belong to one patient, pupil or site?", groups, "Their rows are kept together, so that the model is tested on strangers."),
      group("Check fairness by", sensitive, h("p.note", "Such as sex or age. The model does not learn from these.")), fairField],
    group("What matters most?", aims()),
    group("How much effort?", h("div.inline", radios("effort", [["standard", "Standard"], ["quick", "Quick"], ["thorough", "Thorough"]]))),
    first.is_table && h("details", { open: !first.overview }, h("summary", "If the file is read wrongly"), h("div.pair",
      field("Sheet", reading.sheet, "--sheet"), field("Codes for a blank", reading.missing, "--missing, such as 999"),
      field("Decimal mark", reading.decimal, "--decimal"), field("Dates", reading.dates, "--dates"),
      field("Text encoding", reading.encoding, "--encoding"))),
    said,
    h("div.buttons", action("button.primary", "Train a model", said, start("fit")), action("button", "Compare remedies", said, start("compare"))),
    h("p.note", "A comparison tests whether resampling or class weights help on this data."));
  cut.hidden = fairField.hidden = true;
  fill(page, h("h1", first.name), size,
    h("div.split", card("What you want", form), h("div",
      card("Class balance", status, balance), card("Findings", notices), first.is_table && card("Columns", table))));
  draw(first);
}
