// The screen between an upload and a run: what is in the data, and what is wanted of it.
import { api } from "./api.js";
import { action, card, counted, field, fill, findings, h, numberInput, numberIn, options, problem, select, waiting } from "./dom.js";
import { classBalance, columnTable, MOST_COLUMNS } from "./overview.js";
import { filledIn, readingFields } from "./reading.js";

const FAIR = [
  ["", "Only report the differences"],
  ["equal-opportunity", "Find the same share of cases in each group"],
  ["equalized-odds", "That, and the same share of false alarms"],
  ["demographic-parity", "Flag the same share of each group"],
  ["equal-accuracy", "Be right equally often in each group"],
];
const AIMS = [
  ["balanced-accuracy", "Recognise every class equally well, however rare"],
  ["specificity@recall", "Miss few cases", ["Find at least ", " % of them"]],
  ["recall@precision", "Raise few false alarms", ["At least ", " % of alarms are right"]],
  ["f1", "Balance missed cases against false alarms (F1)"],
  ["accuracy", "Be right most often, even if rare cases are missed"],
];
const EFFORTS = [["standard", "Standard"], ["quick", "Quick"], ["thorough", "Thorough"]];
const TESTS = [["", "Each value is a class"], ["<", "A case is below…"], [">=", "A case is at or above…"]];

// `use` and `kind` are pairs of a column's name and what was asked for it.
const untouched = () => ({
  target: "", test: "", bound: "", labels: [], groups: "", photo_id: "", positive: "", sensitive: [], use: [], kind: [],
  fair: "", aim: AIMS[0][0], "specificity@recall": "90", "recall@precision": "80", effort: "standard", reading: {},
});

/** The flags that say how the data is read. */
function columnFlags(choices, isTable) {
  const { target, test, bound, labels, groups, photo_id, sensitive, use, kind, reading } = choices;
  const condition = test && Number.isFinite(numberIn(bound)) ? test + numberIn(bound) : "";
  const asked = (wanted) => use.filter(([, on]) => on === wanted).map(([name]) => name);
  return {
    target: isTable && target ? [...labels, target + condition] : [],
    sensitive, keep: asked(true), drop: asked(false), kind: Object.fromEntries(kind), ...filledIn({ groups, photo_id, ...reading }),
  };
}

/** Drop the choices whose column has gone, or has become a target. */
function prune(choices, names) {
  if (!names.includes(choices.target)) Object.assign(choices, { target: "", test: "", bound: "" });
  choices.labels = choices.labels.filter((name) => names.includes(name) && name !== choices.target);
  const free = (name) => names.includes(name) && name !== choices.target && !choices.labels.includes(name);
  for (const key of ["groups", "photo_id"]) if (!free(choices[key])) choices[key] = "";
  for (const key of ["use", "kind"]) choices[key] = choices[key].filter(([name]) => free(name));
  choices.sensitive = choices.sensitive.filter(free);
}

export async function setUp(page, upload) {
  const choices = { ...untouched(), ...JSON.parse(sessionStorage.getItem(upload)) };
  const look = (flags) => api(`uploads/${upload}/overview`, flags);
  let first = await look(filledIn(choices.reading)); // before any choice changes its columns
  let [latest, wrong, checking] = [0];
  const isTable = first.is_table;

  function bound(key, control, after = refresh) {
    control.value = choices[key];
    control.onchange = () => after((choices[key] = control.value));
    return control;
  }

  function radios(key, all) {
    return all.map(([value, words, level]) => h("div.choice",
      h("label", h("input", { type: "radio", name: key, checked: choices[key] === value, onchange: () => remember((choices[key] = value)) }), h("span", words)),
      level && h("label.level", level[0], bound(value, numberInput(), remember), level[1])));
  }

  function ticks(key, words, columns) {
    return columns.slice(0, MOST_COLUMNS).map(({ name }) => h("label", h("input", {
      type: "checkbox", checked: choices[key].includes(name), "aria-label": `${words} ${name}`,
      onchange: (event) => {
        choices[key] = [...choices[key].filter((own) => own !== name), ...(event.target.checked ? [name] : [])];
        choices.use = choices.use.filter(([own]) => own !== name);
        refresh();
      } }), name));
  }

  const target = bound("target", select([], { required: true }), () => refresh(Object.assign(choices, { test: "", bound: "", positive: "" })));
  const [groups, photoId] = [bound("groups", select([])), bound("photo_id", select([], { required: true }))];
  const [test, limit] = [bound("test", select(TESTS)), bound("bound", numberInput())];
  const positive = bound("positive", select([]), remember);
  const cut = h("div.pair", field("Its numbers", test), field("This value", limit));
  const fair = field("Treat those groups alike?", bound("fair", select(FAIR), remember));
  const [labels, sensitive, size, status, balance, notices, table, said] = ["div.ticks", "div.ticks", "p.lead", "div", "div", "div", "div.scroll", "div"].map((kind) => h(kind));
  const moreLabels = h("details", h("summary", "Predict further yes-or-no columns too"), labels);

  function remember() {
    sessionStorage.setItem(upload, JSON.stringify(choices));
  }

  function offer(control, key, blank, names) {
    if (!names.includes(choices[key])) choices[key] = "";
    fill(control, options([["", blank], ...names])).value = choices[key];
  }

  function drawChoices() {
    const columns = first.overview.columns.filter((own) => own.kind !== "image");
    const names = columns.map((own) => own.name);
    prune(choices, first.overview.columns.map((own) => own.name));
    const others = columns.filter((own) => own.name !== choices.target);
    const chosen = columns.find((own) => own.name === choices.target);
    offer(target, "target", "Choose a column…", names);
    offer(groups, "groups", "No, or let rarebird look for one", others.map((own) => own.name));
    offer(photoId, "photo_id", "Choose a column…", others.map((own) => own.name));
    fill(labels, ticks("labels", "Also predict", others.filter((own) => own.distinct === 2)));
    fill(sensitive, ticks("sensitive", "Check fairness by", others.filter(
      (own) => !choices.labels.includes(own.name) && (own.kind === "number" || (own.kind === "category" && own.distinct <= 50)))));
    [test.value, limit.value] = [choices.test, choices.bound];
    cut.hidden = !(chosen?.kind === "number" && chosen.distinct > 2);
    limit.required = Boolean(choices.test);
    moreLabels.hidden = chosen?.distinct !== 2 || !labels.children.length;
    if (moreLabels.hidden) choices.labels = [];
    moreLabels.open ||= choices.labels.length > 0;
    fair.hidden = !choices.sensitive.length;
    fill(size, `${counted(first.overview.rows, isTable ? "row" : "photo")}${isTable ? ` and ${counted(first.overview.columns.length, "column")}` : ""}.`);
  }

  function drawOverview(overview) {
    offer(positive, "positive", "The rarest", overview.classes.map(([label]) => label));
    fill(balance, classBalance(overview));
    fill(notices, findings(overview.findings) || h("p.note", overview.targets.length ? "The checks found nothing to report." : "The checks run once you choose what to predict."));
    fill(table, columnTable(overview, (key, name, value) => {
      choices[key] = [...choices[key].filter(([own]) => own !== name), [name, value]];
      refresh();
    }));
  }

  function keepingFocus(draw) {
    const focused = document.activeElement.ariaLabel;
    draw();
    if (focused) [...page.querySelectorAll("[aria-label]")].find((own) => own.ariaLabel === focused)?.focus();
  }

  async function check(mine, reread) {
    if (reread) first = await look(filledIn(choices.reading));
    if (!first.overview) return first;
    if (!choices.target && (reread || mine === 1)) {
      // The file itself may name its labels.
      choices.labels = [...first.overview.targets];
      choices.target = choices.labels.pop() ?? "";
    }
    keepingFocus(drawChoices);
    const flags = columnFlags(choices, isTable);
    return mine === 1 && !flags.target.length ? first : look(flags);
  }

  function refresh(_, reread = false) {
    const mine = ++latest;
    fill(said);
    fill(status, waiting("Checking the data…"));
    checking = check(mine, reread).catch((error) => ({ problem: error.message })).then((answer) => {
      if (mine !== latest) return;
      wrong = answer.problem;
      if (!cut.hidden && wrong?.includes("--target")) wrong = `“${choices.target}” is a measurement. Under “Its numbers”, say which values count as a case.`;
      fill(status, wrong && problem(wrong));
      if (answer.overview) keepingFocus(() => drawOverview(answer.overview));
      else if (table.children.length || !first.overview) fill(balance);
      else fill(balance, drawOverview(first.overview));
      remember();
    });
  }

  const start = (verb) => async () => {
    await checking;
    if (!form.reportValidity()) return;
    if (wrong) throw new Error(wrong);
    const { aim, effort } = choices;
    const level = numberIn(choices[aim] ?? "");
    if (aim.includes("@") && !(level > 0 && level <= 100)) throw new Error("The aim needs a percentage from 1 to 100.");
    const settings = {
      ...columnFlags(choices, isTable), effort, ...filledIn({ positive: choices.positive, fair: !fair.hidden && choices.fair }),
      optimize: aim.includes("@") ? `${aim}=${+(level / 100).toFixed(6)}` : aim,
    };
    location.hash = `#/run/${(await api("runs", { upload, verb, settings, page: choices })).id}`;
  };
  const group = (legend, ...parts) => h("fieldset", h("legend", legend), parts);
  const unsure = !first.overview || first.overview.findings.some((own) => own.code === "sheet-chosen");
  const what = card("What to predict",
    isTable && first.has_zip && field("Which column names each row's photo?", photoId),
    isTable && [field("What should the model predict?", target), cut, moreLabels],
    field("Which class matters most?", positive),
    isTable && readingFields(choices.reading, unsure, () => refresh(null, true)));
  const how = card("How",
    isTable && [
      field("Do several rows belong to one patient, pupil or site?", groups, "Their rows are kept together, so that the model is tested on strangers."),
      group("Check fairness by", sensitive, h("p.note", "Such as sex or age. The model does not learn from these, unless you tick them under Columns.")), fair],
    group("What matters most?", radios("aim", AIMS)),
    group("How much effort?", h("div.inline", radios("effort", EFFORTS))),
    said,
    h("div.buttons", action("button.primary", "Train a model", said, start("fit")), action("button", "Compare remedies", said, start("compare"))),
    h("p.note", "A comparison tests whether resampling or class weights help on this data."));
  how.classList.add("later");
  const form = h("form.split", { onsubmit: (event) => event.preventDefault() }, h("div.column", what, how),
    h("div.column", card("Class balance", status, balance), card("Findings", notices), isTable && h("section.card.later", h("h2", "Columns"), table)));
  cut.hidden = fair.hidden = moreLabels.hidden = true;
  fill(page, h("h1", first.name), size, form);
  refresh();
  await checking;
}
