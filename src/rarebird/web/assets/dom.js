// The page's building blocks. Whatever they are given becomes text, never markup.

/** An element, as in h("p.note", {id: "a"}, "text", child). Attributes are properties or aria-*. */
export function h(kind, ...parts) {
  const [tag, ...classes] = kind.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const settings = parts[0]?.constructor === Object ? parts.shift() : {};
  fill(element, ...parts);
  for (const [name, value] of Object.entries(settings)) {
    if (name === "style") Object.assign(element.style, value);
    else if (name.includes("-") || name === "list") element.setAttribute(name, value);
    else element[name] = value;
  }
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((own) => own || own === 0));
  return element;
}

export const whole = (n) => n.toLocaleString("en");
export const counted = (n, noun) => `${whole(n)} ${noun}${n === 1 ? "" : "s"}`;

export function percent(share) {
  if (share > 0 && share < 0.001) return "under 0.1%";
  if (share > 0.999 && share < 1) return "over 99.9%";
  return `${(100 * share).toFixed(share < 0.1 || share > 0.99 ? 1 : 0)}%`;
}

/** A class such as 1 or yes says nothing without its column's name. */
export const inWords = (target, label) => (/^([\d.]+|true|false|yes|no|[tfyn])$/i.test(label) ? `${target}: ${label}` : label);

let ids = 0;

/** A control with its label, and any hint below it. */
export function field(label, control, hint) {
  control.id = `field-${++ids}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return h("div.field", h("label", { htmlFor: control.id }, label), control,
    hint && h("p.note", { id: `${control.id}-hint` }, hint));
}

/** `choices` are values, or pairs of a value and its words. */
export function options(choices) {
  return choices.map((own) => (Array.isArray(own) ? new Option(own[1], own[0]) : new Option(own, own)));
}

export const select = (choices, settings = {}) => h("select", settings, options(choices));
export const card = (title, ...parts) => h("section.card", title && h("h2", title), parts);
export const problem = (text) => h("p.problem", { role: "alert" }, text);
export const waiting = (text) => h("p.waiting", { role: "status" }, text);

/** A button whose action runs once at a time, and whose failure is shown in `place`. */
export function action(kind, label, place, act) {
  const button = h(kind, { type: "button" }, label);
  button.onclick = async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    try {
      await act();
    } catch (error) {
      fill(place, problem(error.message));
    }
    button.ariaBusy = null;
  };
  return button;
}

export function findings(list) {
  return list.length > 0 && h("ul.findings", list.slice(0, 30).map(
    (own) => h("li", h("code", own.code), " ", own.message)),
    list.length > 30 && h("li", `And ${list.length - 30} more.`));
}

/** Labelled bars, from rows of a name, a share from 0 to 1, its words, and whether it stands out. */
export function bars(rows) {
  return h("div.bars", rows.map(([name, share, words, marked]) => [
    h("span.name", name),
    h("span.track", h(marked ? "span.marked" : "span", { style: { width: `${100 * share}%` } })),
    h("span.figure", words),
  ]));
}

/** A place to drop files, which is also an ordinary file button. */
export function dropZone(words, hint, settings, take) {
  const input = h("input.unseen", { type: "file", ...settings });
  const zone = h("label.drop", input, h("strong", words), h("span.note", hint));
  input.onchange = () => {
    if (input.files.length) take([...input.files]);
    input.value = "";
  };
  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = (event) => {
    zone.classList.remove("over");
    if (event.dataTransfer.files.length) take([...event.dataTransfer.files]);
  };
  return zone;
}

export function commandBox(command) {
  const code = h("code", command);
  const said = h("span.note", { role: "status" });
  const copy = action("button", "Copy the command", said, async () => {
    getSelection().selectAllChildren(code);
    // Browsers withhold the clipboard from pages that are neither local nor encrypted.
    await (navigator.clipboard?.writeText(command) ?? document.execCommand("copy"));
    fill(said, "Copied.");
  });
  return [h("pre", code), h("div.buttons", copy, said)];
}

// A browser's own number field drops a comma that it does not expect, so that 5,5 becomes 55.
const NUMBER = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i;
const THOUSANDS = /^[-+]?[1-9]\d{0,2},\d{3}$/;

/** With a decimal point or comma. It is NaN for anything else, or if the comma could be either. */
export function numberIn(text) {
  return NUMBER.test(text.trim()) && !THOUSANDS.test(text.trim()) ? Number(text.replace(",", ".")) : NaN;
}

export function numberInput(settings = {}) {
  const input = h("input", { type: "text", autocomplete: "off", ...settings });
  const check = () => input.setCustomValidity(input.value.trim() && !Number.isFinite(numberIn(input.value))
    ? "Give a number such as 1234.5, with no separator between thousands." : "");
  input.addEventListener("input", check);
  return input;
}
