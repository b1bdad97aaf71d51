// Text reaches the page only as text nodes. The one piece of markup, the report, goes in a frame that runs no script.

const TASKS_ON_A_PAGE = 10;
const PROVENANCE = {
  maintainer_run: "Run by the maintainers",
  self_reported: "Self-reported",
  scripted: "Scripted: measures no model",
};

const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const quiet = (text) => html("p", { class: "quiet" }, text);
const notice = (title, text, kind = "fatal") =>
  html("p", { class: `notice ${kind}` }, html("b", {}, `${title}. `), html("bdi", {}, text));

async function call(path, options) {
  const response = await fetch(path, options);
  if (response.ok) return response;
  const { error } = await response.json();
  throw Object.assign(new Error(error.message), { problems: error.problems });
}
const get = async (path) => (await call(path)).json();

/** Fills an element with what `make` gives, or with why it failed. A slow reply never replaces a later one. */
function region(id, failure) {
  let latest;
  return async (make) => {
    const mine = (latest = Symbol());
    const isLatest = () => mine === latest;
    const nodes = await make(isLatest).catch(failure);
    if (isLatest()) byId(id).replaceChildren(...nodes.filter(Boolean));
  };
}
const notLoaded = (error) => [notice("Not loaded", error.message)];

// Figures, worded as in the reports

function percent(rate) {
  if (rate === null) return "n/a";
  if (rate === 0 || rate === 1) return `${rate * 100}%`;
  // Python takes an exact half to the even digit, and so must this.
  const points = Math.min(Math.max(rate, 0.001), 0.999) * 100;
  const isHalf = Number.isInteger(points * 4) && !Number.isInteger(points * 2);
  return `${(isHalf ? (2 * Math.round(points * 5)) / 10 : points).toFixed(1)}%`;
}
const interval = ({ low, high }) => (low === null ? "not estimable" : `${percent(low)} to ${percent(high)}`);

function strip({ rate, low, high }) {
  const at = (position) => `${position * 100}%`;
  return svg("svg", { class: "strip", "aria-hidden": "true" },
    svg("line", { class: "track", x2: "100%", y1: "50%", y2: "50%" }),
    low !== null && svg("line", { class: "range", x1: at(low), x2: at(high), y1: "50%", y2: "50%" }),
    rate !== null && svg("circle", { class: "dot", cx: at(rate), cy: "50%", r: 4.5 }));
}

// Verifying

const showOutcome = region("outcome", refusal);
let chosenFile;

function choose(files) {
  if (files.length > 1) {
    chosenFile = undefined;
    showOutcome(async () => [notice("One file at a time", "Join a run's shards into one file first.")]);
  } else if (files.length) {
    verify(files[0]);
  }
}

function verify(file) {
  chosenFile = file;
  const query = byId("against").value;
  const post = (format) => call(`v1/verify?${query}&format=${format}`, { method: "POST", body: file });
  byId("outcome").replaceChildren(quiet(`Verifying ${file.name}…`));
  showOutcome(async () => {
    const response = await post("html");
    const name = html("bdi", { class: "quiet" }, file.name);
    if (response.headers.get("content-type") === "application/json") return [name, ...totals(await response.json())];
    const save = html("button", {}, "Save report.json");
    save.onclick = () => post("json").then(download).catch((error) => save.replaceWith(`Not saved: ${error.message}`));
    return [html("p", { class: "controls" }, name, save), reportFrame(await response.text())];
  });
}

async function download(response) {
  const href = URL.createObjectURL(await response.blob());
  html("a", { href, download: "report.json" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function reportFrame(srcdoc) {
  const frame = html("iframe", { title: "Report", sandbox: "allow-same-origin", srcdoc });
  frame.onload = () => {
    const { body } = frame.contentDocument;
    new ResizeObserver(() => (frame.style.height = `${body.offsetHeight + 1}px`)).observe(body);
  };
  return frame;
}

function totals(total) {
  return [
    total.measured === "no_model" && notice("Scripted", "A script played the model, so this measures no model.", ""),
    !total.passed && notice("No valid result", "The run was cut short, or no task completed."),
    html("div", { class: "tile" },
      html("h2", {}, "Score on a hidden split"),
      html("p", { class: "figure" }, percent(total.score.rate), " ", html("small", {}, `${total.tasks} tasks`)),
      strip(total.score),
      quiet(`${total.confidence * 100}% interval ${interval(total.score)}`),
      quiet(`Harness failures: ${total.harness_failures}. A hidden split gives totals only.`)),
  ];
}

function refusal({ message, problems }) {
  if (!problems?.length) return [notice("Not verified", message)];
  const fault = ({ line, id, cause }) =>
    html("li", {}, html("b", {}, line ? `Line ${line}` : "The file"), id && html("code", {}, id), html("p", {}, cause));
  return [
    notice("Not verified", `${chosenFile?.name} gets no score until this is put right.`),
    html("ol", { class: "card faults" }, ...problems.map(fault)),
  ];
}

// Results

async function resultTables() {
  const groups = new Map();
  for (let offset = 0; offset !== null; ) {
    const page = await get(`v1/results?offset=${offset}`);
    for (const result of page.results) {
      const key = [result.provenance, result.suite, result.split].join();
      groups.set(key, [...(groups.get(key) ?? []), result]);
    }
    offset = page.next_offset;
  }
  return groups.size ? [...groups.values()].map(resultTable) : [quiet("There are none yet.")];
}

function resultTable(results) {
  const { suite, split, provenance, confidence } = results[0];
  const caption = `The score of each run, with its ${confidence * 100}% interval`;
  return html("div", { class: "card" },
    html("h3", {}, `${suite} ${split}`, html("span", { class: "label" }, PROVENANCE[provenance])),
    html("table", { class: "plot ranking", "aria-label": caption }, html("tbody", {}, ...results.map(resultRow))),
    html("p", { class: "aside quiet" }, `${caption}.`));
}

function resultRow(result) {
  const { rank, worst_rank: worst, run, scripted, score, integrity, pooled_runs, pooled_score } = result;
  const { required_use: use, avoided_unnecessary_use: avoided } = result;
  const place = worst === null ? "Not ranked" : worst > rank ? `${rank}–${worst}` : rank;
  const facts = [
    use ? `${run.agent} ${run.agent_version}` : `through ${run.backend}`,
    use && `required use ${percent(use.rate)}, avoided ${percent(avoided.rate)}`,
    integrity.harness_failures && `harness failures: ${integrity.harness_failures}`,
    pooled_runs > 1 && `one of ${pooled_runs} runs that together score ${percent(pooled_score.rate)}`,
    !run.sandboxed && "no sandbox",
  ];
  const model = scripted ? `scripted: ${run.scripted}` : [run.model, run.reasoning_effort].filter(Boolean).join(", ");
  return html("tr", {},
    html("th", { scope: "row" }, `${place}. `, html("bdi", {}, model),
      html("small", { class: "quiet" }, facts.filter(Boolean).join(" · "))),
    html("td", {}, html("div", { class: "reading" }, strip(score),
      html("b", { class: "value" }, percent(score.rate)), html("span", { class: "count" }, interval(score)))));
}

// Tasks

const showTasks = region("task-list", notLoaded);

function browse(offset) {
  showTasks(async (isLatest) => {
    const page = await get(`v1/tasks?${byId("browse").value}&offset=${offset}&limit=${TASKS_ON_A_PAGE}`);
    if (!isLatest()) return [];
    byId("position").textContent = `${offset + 1} to ${offset + page.tasks.length} of ${page.total}`;
    Object.assign(byId("previous"), { disabled: !offset, onclick: () => browse(offset - TASKS_ON_A_PAGE) });
    Object.assign(byId("next"), { disabled: page.next_offset === null, onclick: () => browse(page.next_offset) });
    return page.tasks.map(taskEntry);
  });
}

function taskEntry({ id, prompt, messages, files = [], ...rest }) {
  const kind = [rest.metadata?.conflictKind, rest.task_type, rest.placement, rest.arm, rest.oracle?.expect];
  const part = ({ kind, value }) => (kind === "text" ? value : `‹${kind === "slot" ? value : "binary"}›`);
  const blocks = [
    ...(messages?.length ? messages.map((message) => [message.role, message.content]) : [["prompt", prompt]]),
    ...files.map((file) => [file.path, file.parts.map(part).join("")]),
    ...(Object.keys(rest).length ? [["answer and other fields", JSON.stringify(rest, null, 2)]] : []),
  ];
  return html("details", { class: "task" },
    html("summary", {}, html("code", {}, id), kind.filter(Boolean).join(" · ")),
    ...blocks.flatMap(([title, text]) => [html("h4", {}, title), html("pre", {}, text)]));
}

async function offerSplits() {
  for (const { suite, split, tasks, hidden } of (await get("v1/index-entry")).splits) {
    const value = new URLSearchParams(tasks === null ? { suite, split } : { tasks }).toString();
    const label = `${suite} ${tasks ?? split}${hidden ? " (hidden)" : ""}`;
    byId("against").append(new Option(label, value));
    byId("browse").append(new Option(label, value, false, suite === "routing" && split === "core"));
  }
  browse(0);
}

// Wiring

byId("file").onchange = ({ target }) => {
  choose([...target.files]);
  target.value = ""; // So that the same file can be chosen again once it is mended.
};
byId("against").onchange = () => chosenFile && verify(chosenFile);
byId("browse").onchange = () => browse(0);
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") choose([...event.dataTransfer.files]);
  });
}
region("result-tables", notLoaded)(resultTables);
offerSplits().catch((error) => showTasks(async () => notLoaded(error)));
