// One run: its progress, and then its report and files.
import { api } from "./api.js";
import { action, card, commandBox, fill, h, problem } from "./dom.js";

const KINDS = { fit: "Model for", compare: "Remedies for", threshold: "New threshold for" };
const STOPPED = {
  cancelled: "This run was cancelled.",
  interrupted: "This run was interrupted: the server was stopped, or the machine ran out of memory.",
};
const FILES = {
  "model.rarebird": "Download the model", "report.html": "Download the report",
  "predictions.csv": "Download the predictions", "results.csv": "Download the results",
};

export const title = (run) => `${KINDS[run.verb]} ${run.options?.target ? `${run.options.target.join(", ")} in ` : ""}${run.name}`;
export const badge = (run) => h(`span.badge.${run.state}`, run.state);
export const when = (run) => new Date(1000 * run.created).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

function report(address) {
  const frame = h("iframe", { title: "The report", src: address, sandbox: "allow-same-origin" });
  frame.onload = () => new ResizeObserver(([{ target }]) => requestAnimationFrame(() => {
    frame.style.height = `${target.scrollHeight}px`;
  })).observe(frame.contentDocument.body);
  return h("section.card.report", frame);
}

export async function runScreen(page, id) {
  const path = `runs/${id}`;
  const [about, body, said] = [h("p.lead"), h("div"), h("div")];
  const [stage, bar] = [h("p", { role: "status" }), h("progress", { "aria-label": "Progress" })];
  let shown;

  function draw(run) {
    const { stage: now = "Starting", done, total } = run.progress;
    if (stage.textContent !== `${now}…`) fill(stage, `${now}…`);
    if (total > 1) bar.value = done / total;
    else bar.removeAttribute("value");
    if (run.state === shown) return;
    const hadFocus = body.contains(document.activeElement);
    shown = run.state;
    fill(said);
    fill(about, badge(run), " ", when(run));
    const post = (verb) => async () => draw(await api(`${path}/${verb}`, {}));
    const remove = action("button.quiet", "Delete", said, async () => {
      if (!confirm("Delete this run, with its results and its copy of the data?")) return;
      await api(path, undefined, { method: "DELETE" });
      location.hash = "#/runs";
    });
    const change = run.page && action("button", "Change the settings", said, async () => {
      const { upload } = await api(`${path}/upload`, {});
      sessionStorage.setItem(upload, JSON.stringify(run.page));
      location.hash = `#/data/${upload}`;
    });
    const command = card("The same on the command line", commandBox(run.command));
    if (run.state === "running") {
      fill(body, card("", stage, bar, h("p.note", "You can close this page. The run goes on."), said,
        h("div.buttons", action("button", "Cancel", said, post("cancel")))), command);
      poll();
    } else if (run.state === "finished") {
      const best = async () => (location.hash = `#/run/${(await api(`${path}/best`, {})).id}`);
      fill(body, card("",
        h("div.summary", { role: "status" }, run.summary.slice(0, 2).map((line) => h("p", line))), said,
        h("div.buttons",
          run.verb === "compare" ? action("button.primary", "Train the best recipe", said, best) : h("a.button.primary", { href: `#/use/${id}` }, "Use this model"),
          Object.entries(FILES).filter(([name]) => run.files.includes(name)).map(
            ([name, words]) => h("a.button", { href: `/api/${path}/files/${name}`, download: name }, words)),
          change, remove)),
        command, run.files.includes("report.html") && report(`/api/${path}/files/report.html`));
    } else {
      fill(body, card("", problem(run.error ?? STOPPED[run.state]), said,
        h("div.buttons", action("button.primary", "Run it again", said, post("restart")), change, remove)), command);
    }
    if (hadFocus) body.querySelector("a, button").focus();
  }

  function poll() {
    setTimeout(async () => {
      if (!page.isConnected || shown !== "running") return;
      try {
        draw(await api(path));
        if (shown === "running") fill(said);
      } catch (error) {
        if (said.textContent !== error.message) fill(said, problem(error.message));
      }
      poll();
    }, 500);
  }

  const run = await api(path);
  fill(page, h("h1", title(run)), about, body);
  draw(run);
}
