// What the page's sections share. Text reaches the page only as text nodes.

export const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}
export const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const quiet = (text) => html("p", { class: "quiet" }, text);
export const notice = (title, text, kind = "fatal") =>
  html("p", { class: `notice ${kind}` }, html("b", {}, `${title}. `), html("bdi", {}, text));

const PROXY_CAUSES = {
  401: "asks you to log in; reload the page",
  403: "refused the request",
  413: "refused the file as too large; gzip it, or use cib verify",
  502: "could not reach it",
  503: "could not reach it",
  504: "stopped waiting for it",
};

/** Fetches, or throws an error whose message is the cause in words. */
export async function call(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server did not answer. Check that it is still running, and that you are online.");
  });
  if (response.ok) return response;
  const error = (await response.json().catch(() => null))?.error;
  if (error?.problems) throw Object.assign(new Error(), error);
  const cause = PROXY_CAUSES[response.status] ?? "answered in its place";
  throw new Error(`A proxy in front of the server ${cause} (HTTP ${response.status}).`);
}
export const get = async (path) => (await call(path)).json();

/** Fills an element with what `make` gives, or with why it failed. A slow reply never replaces a later one: it gives false. */
export function region(id, failure) {
  let latest;
  return async (make) => {
    const mine = (latest = Symbol());
    const isLatest = () => mine === latest;
    const nodes = await make(isLatest).catch(failure);
    if (isLatest()) byId(id).replaceChildren(...nodes.filter(Boolean));
    return isLatest();
  };
}
export const notLoaded = (error) => [notice("Not loaded", error.message)];

// Figures, worded as in the reports

export function percent(rate) {
  if (rate === null) return "n/a";
  if (rate === 0 || rate === 1) return `${rate * 100}%`;
  // Python takes an exact half to the even digit, and so must this.
  const points = Math.min(Math.max(rate, 0.001), 0.999) * 100;
  const isHalf = Number.isInteger(points * 4) && !Number.isInteger(points * 2);
  return `${(isHalf ? (2 * Math.round(points * 5)) / 10 : points).toFixed(1)}%`;
}
export const interval = ({ low, high }) => (low === null ? "not estimable" : `${percent(low)} to ${percent(high)}`);

export function strip({ rate, low, high }) {
  const at = (position) => `${position * 100}%`;
  return svg("svg", { class: "strip", "aria-hidden": "true" },
    svg("line", { class: "track", x2: "100%", y1: "50%", y2: "50%" }),
    low !== null && svg("line", { class: "range", x1: at(low), x2: at(high), y1: "50%", y2: "50%" }),
    rate !== null && svg("circle", { class: "dot", cx: at(rate), cy: "50%", r: 4.5 }));
}
