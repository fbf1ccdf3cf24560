// Using a model: one case by a form, or many from a file.
import { api, formOf, query, server } from "./api.js";
import { bars, card, counted, dropZone, field, fill, findings, h, inWords, numberIn, numberInput, percent, problem, select, waiting, whole } from "./dom.js";
import { filledIn, readingFields } from "./reading.js";
import { reasons } from "./reasons.js";
import { thresholds } from "./threshold.js";

/** A field's element, and functions for its value and for any photo. */
function input({ name, kind, choices, typical }) {
  if (kind === "image") {
    const [preview, own] = [h("div.preview"), { name, value: () => own.file?.name ?? null }];
    own.element = h("div.field.wide", dropZone("Drop a photo here, or choose one", "JPEG, PNG, TIFF, HEIC and more", {}, ([file]) => {
      own.file = file;
      const shows = /^image\/(jpeg|png|webp|bmp)/.test(file.type);
      fill(preview, shows && h("img", { src: URL.createObjectURL(file), alt: "" }), h("span.note", { role: "status" }, file.name));
    }), preview);
    own.clear = () => (own.file = void fill(preview));
    return own;
  }
  const control = kind === "text" ? h("textarea", { rows: 4 })
    : choices.length ? select([["", "Not known"], ...choices])
    : kind === "number" ? numberInput({ placeholder: typical && `typically ${typical}` })
    : h("input", { type: kind === "date" ? "date" : "text" });
  const element = field(name, control);
  element.classList.toggle("wide", kind === "text");
  const suggest = () => (control.value ||= kind === "text" ? "" : typical);
  return { name, element, suggest,
    clear: () => control.setCustomValidity(""),
    value: () => (control.value.trim() === "" ? null : kind === "number" ? numberIn(control.value) : control.value) };
}

function verdict(row, labels) {
  if (labels.length > 1) {
    const given = row.prediction.split("; ");
    return [h("p.verdict", row.prediction || "None of the labels"), bars(labels.map(
      ({ name }) => [name, row[`p_${name}`], percent(row[`p_${name}`]), given.includes(name)]))];
  }
  const [{ name: target, classes, positive, threshold }] = labels;
  const chances = classes.map((name) => [name, row[`p_${name}`]]).sort((a, b) => b[1] - a[1]);
  const rule = threshold === null ? "The answer also weighs how rare each class is, so it need not be the likeliest."
    : `The model says “${inWords(target, positive)}” from a probability of ${percent(threshold)}${threshold < 0.5 ? ", so that rare cases are not missed" : ""}.`;
  return [
    h(`${row.prediction}` === positive ? "p.verdict.flagged" : "p.verdict", inWords(target, `${row.prediction}`)),
    bars(chances.slice(0, 10).map(([name, p]) => [name, p, percent(p), name === positive])), h("p.note", rule)];
}

function oneCase(run, { fields, labels }) {
  const inputs = fields.map(input);
  const answer = h("div", { "aria-live": "polite" }, h("p.note", "Fill in what is known, and press Predict."));
  const why = h("div");
  let latest = 0;

  async function onsubmit(event) {
    event.preventDefault();
    const mine = ++latest;
    const rows = [Object.fromEntries(inputs.map((own) => [own.name, own.value()]))];
    const photos = inputs.flatMap((own) => own.file ?? []);
    let place = fill(answer, waiting("Predicting…"));
    fill(why);
    try {
      if (inputs.every((own) => own.value() === null)) throw new Error("Give at least one value or photo first.");
      const body = photos.length ? formOf(photos, { rows: JSON.stringify(rows) }) : { rows };
      const found = await api(`predict?${query({ run })}`, body);
      if (mine !== latest) return;
      const [row] = found.rows;
      const blank = inputs.filter((own) => own.value() === null).length;
      fill(answer, verdict(row, labels), findings(found.findings), blank > 0 && h("p.note", `${counted(blank, "value")} of ${inputs.length} counted as not known.`));
      answer.scrollIntoView({ block: "nearest" });
      place = fill(why, waiting("Working out why…"));
      const target = labels.length > 1 && labels.map((own) => own.name).sort((a, b) => row[`p_${b}`] - row[`p_${a}`])[0];
      const explained = await api(`explain?${query({ run, target })}`, body);
      if (mine === latest) fill(why, reasons(explained, target));
    } catch (error) {
      if (mine === latest) fill(place, problem(error.message));
    }
  }

  // An answer must never stand beside values that it is not for.
  function outdate() {
    if (!latest) return;
    latest++;
    fill(answer, h("p.note", "The values have changed. Press Predict again."));
    fill(why);
  }

  function onreset() {
    for (const own of inputs) own.clear?.();
    outdate();
  }

  function suggest() {
    for (const own of inputs) own.suggest?.();
    outdate();
  }

  const form = h("form", { onsubmit, oninput: outdate, ondrop: outdate, onreset },
    h("div.pair", inputs.map((own) => own.element)),
    h("div.buttons", h("button.primary", "Predict"), inputs.length > 1 && [
      h("button", { type: "button", onclick: suggest }, "Fill blanks with typical values"), h("button", { type: "reset" }, "Clear")]));
  return h("div.split.even", card("One case", form), card("Prediction", answer, why));
}

function manyCases(run, { fields, reading: { photo_id = "", ...reading } }) {
  const said = h("div");
  const photos = fields.some((own) => own.kind === "image");
  const photoId = h("input", { type: "text", value: photo_id });
  const words = photos ? "Drop photos, a zip of them, or a table with its zip" : "Drop a table here, or choose one";
  const zone = dropZone(words, `Up to ${whole(server.max_upload)} MB. You get a file with a prediction for each row.`, { multiple: photos }, async (files) => {
    fill(said, waiting("Predicting…"));
    try {
      const found = await api(`predict-file?${query({ run })}`, formOf(files, filledIn({ photo_id: photoId.value, ...reading })));
      const href = URL.createObjectURL(new Blob([found.csv], { type: "text/csv" }));
      fill(said, h("p", { role: "status" }, `${counted(found.rows, "row")} predicted.`),
        bars(found.classes.map(([name, rows]) => [name || "no label", rows / found.rows, whole(rows)])), findings(found.findings),
        h("div.buttons", h("a.button.primary", { href, download: "predictions.csv" }, "Download the predictions")));
    } catch (error) {
      fill(said, problem(error.message));
    }
  });
  return card("Many cases", zone, said,
    photos && field("With a table and a zip, the column that names the photos", photoId), readingFields(reading, false));
}

export async function useScreen(page, run) {
  const model = await api(`model?${query({ run })}`);
  const what = model.labels.length > 3 ? `${model.labels.length} labels` : model.labels.map((own) => own.name).join(", ");
  fill(page, h("h1", `Predict ${what}`),
    h("p.lead", run === "served" ? `With ${model.name}.` : ["With the model for ", h("a", { href: `#/run/${run}` }, model.name), "."],
      " Its probabilities hold for cases like those that it was trained on."),
    model.fields.length > 0 && oneCase(run, model),
    h("div.split.even", manyCases(run, model), await thresholds(run, model.labels)));
}
