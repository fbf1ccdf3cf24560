// Signs in, and shows the screen that the address names.
import { api, server } from "./api.js";
import { card, field, fill, h, problem, waiting } from "./dom.js";
import { home } from "./home.js";
import { runScreen } from "./run.js";
import { setUp } from "./setup.js";
import { useScreen } from "./use.js";

const main = document.querySelector("main");
const SCREENS = { runs: home, data: setUp, run: runScreen, use: useScreen };

async function show() {
  const [, name, id] = location.hash.split("/");
  // A screen whose page has been replaced stops by seeing that it is no longer connected.
  const page = h("div", waiting("Loading…"));
  fill(main, page);
  try {
    if (name in SCREENS) await SCREENS[name](page, encodeURIComponent(id));
    else await (server.model ? useScreen(page, "served") : home(page));
  } catch (error) {
    fill(page, h("h1", "That cannot be shown"), problem(error.message), h("a", { href: "#/runs" }, "Back to the start"));
  }
  if (!page.isConnected) return;
  const heading = page.querySelector("h1");
  document.title = `${heading.textContent} · rarebird`;
  Object.assign(heading, { tabIndex: -1 }).focus();
  scrollTo(0, 0);
}

async function signIn(token) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  Object.assign(server, await api("session", {}, { headers }), await api("health"));
  document.querySelector("#served").hidden = !server.model;
  addEventListener("hashchange", show);
  await show();
}

function askForToken() {
  const token = h("input", { type: "password", required: true, autocomplete: "off" });
  const said = h("div");
  const onsubmit = (event) => {
    event.preventDefault();
    signIn(token.value.trim()).catch(() => fill(said, problem("That is not this server's token.")));
  };
  fill(main, h("h1", "Sign in"), card("", h("form", { onsubmit },
    field("Token", token, "Whoever started this server has it."), said, h("button.primary", "Sign in"))));
  token.focus();
}

// A file dropped beside its place would otherwise replace the page.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
const given = location.hash.match(/^#token=(.+)/)?.[1];
if (given) history.replaceState(null, "", "/");
signIn(given).catch((error) => (error.status === 401 ? askForToken() : fill(main, problem(error.message))));
