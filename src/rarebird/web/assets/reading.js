// The controls for how a file is read, which training and predicting share.
import { field, h, select } from "./dom.js";

/** `values` gives each flag's start, and is then kept up to date. */
export function readingFields(values, open, changed = () => {}) {
  const typed = () => h("input", { type: "text" });
  const controls = {
    sheet: ["Sheet", typed(), "its name or number"],
    missing: ["Codes for a blank", typed(), "such as 999"],
    decimal: ["Decimal mark", select([["", "Work it out"], ["point", "Point: 1.5"], ["comma", "Comma: 1,5"]])],
    dates: ["Dates", select([["", "Work it out"], ["day-first", "Day first"], ["month-first", "Month first"]])],
    encoding: ["Text encoding", typed()],
  };
  return h("details", { open: open || Object.values(values).some(Boolean) }, h("summary", "How the file is read"),
    h("div.pair", Object.entries(controls).map(([name, [words, control, hint]]) => {
      control.value = values[name] ?? "";
      control.onchange = () => changed((values[name] = control.value));
      return field(words, control, `--${name}${hint ? `, ${hint}` : ""}`);
    })));
}

export const filledIn = (values) => Object.fromEntries(Object.entries(values).filter(([, own]) => own));
