// Talks to the server. Addresses are relative, so each one carries the token.

const GONE = "The server does not answer, so nothing is being saved. Start `sealseg label` again.";

// Each tab undoes its own strokes. Its name is stored only across a reload, or a duplicate would inherit it.
const tab = sessionStorage.tab ?? crypto.randomUUID();
sessionStorage.removeItem("tab");
addEventListener("pagehide", () => (sessionStorage.tab = tab));

export class Gone extends Error {}

async function call(path, options) {
  const headers = { "Content-Type": "application/json", "X-Tab": tab };
  const response = await fetch(path, { headers, ...options }).catch(() => null);
  if (!response || response.status === 403) throw new Gone(GONE); // a new server has a new token
  if (response.ok) return response;
  const explained = await response.json().catch(() => ({}));
  throw new Error(explained.error ?? `The server failed (${response.status}). See its terminal.`);
}

export async function get(path) {
  return (await call(path)).json();
}

export async function post(path, body = {}) {
  return (await call(path, { method: "POST", body: JSON.stringify(body) })).json();
}

export async function pixels(page) {
  const blob = await (await call(`pages/${page}/pixels`)).blob();
  return createImageBitmap(blob, { colorSpaceConversion: "none" });
}

// A preview is one line of JSON, followed by the raw RGBA of each of its tiles.
export async function preview(page, view, axes) {
  const query = new URLSearchParams(axes.map((axis) => ["axis", axis]));
  const bytes = new Uint8ClampedArray(await (await call(`pages/${page}/${view}?${query}`)).arrayBuffer());
  let offset = bytes.indexOf(10) + 1;
  const facts = JSON.parse(new TextDecoder().decode(bytes.subarray(0, offset)));
  const tiles = facts.tiles.map(async ([x, y, x1, y1]) => {
    const rgba = bytes.subarray(offset, (offset += (x1 - x) * (y1 - y) * 4));
    return { x, y, image: await createImageBitmap(new ImageData(rgba, x1 - x)) };
  });
  return { ...facts, view, tiles: await Promise.all(tiles) };
}
