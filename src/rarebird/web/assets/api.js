export const server = { max_upload: 0 };

/** GET, or with a body POST. A refusal becomes an error in the server's own words. */
export async function api(path, body, settings = {}) {
  const json = body !== undefined && !(body instanceof FormData);
  let response;
  try {
    response = await fetch(`/api/${path}`, {
      method: body === undefined ? "GET" : "POST",
      body: json ? JSON.stringify(body) : body,
      ...settings,
      headers: { ...(json && { "Content-Type": "application/json" }), ...settings.headers },
    });
  } catch {
    throw new Error("The server does not answer. Check that `rarebird serve` is still running.");
  }
  const answer = await response.json().catch(() => ({ detail: `The server failed (${response.status}).` }));
  if (!response.ok) throw Object.assign(new Error(answer.detail), { status: response.status });
  return answer;
}

export function formOf(files, texts = {}) {
  if (files.reduce((sum, file) => sum + file.size, 0) > server.max_upload * 1e6) {
    throw new Error(`That is over the limit of ${server.max_upload} MB. The server's --max-upload raises it.`);
  }
  const form = new FormData();
  for (const file of files) form.append("files", file);
  for (const [name, text] of Object.entries(texts)) form.append(name, text);
  return form;
}

export const query = (values) => new URLSearchParams(Object.entries(values).filter(([, own]) => own));
