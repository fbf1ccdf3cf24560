// The first screen: new data, and the runs so far.
import { api, formOf, server } from "./api.js";
import { card, dropZone, fill, h, problem, waiting, whole } from "./dom.js";
import { badge, title, when } from "./run.js";

export async function home(page) {
  const said = h("div");
  const zone = dropZone(
    "Drop a table or a zip of photos here, or choose one",
    `CSV, Excel, SPSS, Stata, Parquet or ARFF, up to ${whole(server.max_upload)} MB. A zip has a folder for each class, or comes with a table.`,
    { multiple: true },
    async (files) => {
      fill(said, waiting("Uploading…"));
      try {
        location.hash = `#/data/${(await api("uploads", formOf(files))).upload}`;
      } catch (error) {
        fill(said, problem(error.message));
      }
    });
  const runs = await api("runs");
  fill(page,
    h("h1", "Find the rare class in your data"),
    h("p.lead", "rarebird trains a model, tests it on rows that it has not seen, and tells you plainly how good it is."),
    card("", zone, said),
    runs.length > 0 && card("Runs", h("ul.runs", runs.map((run) => h("li",
      h("div", h("a", { href: `#/run/${run.id}` }, title(run)), h("p.note", when(run), run.summary && ` · ${run.summary[0]}`)),
      badge(run))))));
}
