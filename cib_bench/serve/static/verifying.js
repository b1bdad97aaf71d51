// Verifies a file and shows its report. That is the one piece of markup, and it goes in a frame that runs no script.

import { byId, call, html, interval, notice, percent, quiet, region, strip } from "./parts.js";

const showOutcome = region("outcome", refusal);
const against = byId("against");
let chosenFile;

export function startVerifying() {
  byId("file").onchange = ({ target }) => {
    choose([...target.files]);
    target.value = ""; // So that the same file can be chosen again once it is mended.
  };
  against.onchange = () => chosenFile && verify(chosenFile);
  takeDrops(window);
  addEventListener("hashchange", showAddressed);
  addEventListener("popstate", ({ state }) => state?.opener && returnTo(state.opener));
  showAddressed();
}

export const evidenceFile = (digest) =>
  ({ href: `v1/evidence/${digest}`, download: `evidence-${digest.slice(0, 8)}.jsonl.gz` });

/** A published report's address is `#report-DIGEST`. It has no query, which would open a task as well. */
export function reportLink(digest) {
  const link = html("a", { id: `open-${digest}`, href: `${location.pathname}#report-${digest}` }, "Show its report");
  link.onclick = () => (link.href === location.href ? showAddressed() : history.replaceState({ opener: link.id }, ""));
  return link;
}

const addressedDigest = () => /^#report-([0-9a-f]{64})$/.exec(location.hash)?.[1];

/** Back puts the report away, and gives the focus to the link that opened it. */
async function returnTo(opener) {
  if (addressedDigest()) return;
  chosenFile = undefined;
  await showOutcome(async () => []);
  byId(opener)?.focus();
}

function showAddressed() {
  const digest = addressedDigest();
  if (!digest) return;
  const { href, download: name } = evidenceFile(digest);
  chosenFile = undefined;
  against.value = "";
  byId("outcome").focus({ preventScroll: true });
  show(`Verifying ${name}…`, async (isLatest) => {
    const file = new File([await (await call(href)).blob()], name);
    if (!isLatest()) return [];
    chosenFile = file;
    return report(file);
  });
}

function takeDrops(target) {
  for (const type of ["dragenter", "dragover", "dragleave", "drop"]) {
    target.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dragging", type === "dragover");
      if (type === "drop") choose([...event.dataTransfer.files]);
    });
  }
}

function choose(files) {
  if (files.length && addressedDigest()) history.pushState(null, "", location.pathname); // Your own file has no address.
  if (files.length > 1) {
    chosenFile = undefined;
    show("", async () => [notice("One file at a time", "Send evidence.jsonl alone. Join a run's shards into one file.")]);
  } else if (files.length) {
    verify(files[0]);
  }
}

function verify(file) {
  chosenFile = file;
  show(`Verifying ${file.name}…`, () => report(file));
}

/** Takes the old result away at once, and brings the new one's place into view. */
function show(meanwhile, make) {
  byId("outcome").replaceChildren(quiet(meanwhile));
  byId("verifying").scrollIntoView();
  showOutcome(make);
}

async function post(file, query, format) {
  try {
    return await call(`v1/verify?${query}&format=${format}`, { method: "POST", body: file });
  } catch (error) {
    // A browser reports a file that it can no longer read as a failure of the network.
    await file.slice(0, 1).arrayBuffer().catch(() => {
      throw new Error(`${file.name} has changed on disk since you chose it, or is a folder. Choose the file again.`);
    });
    throw error;
  }
}

async function report(file) {
  const query = against.value;
  const name = html("bdi", { class: "quiet" }, file.name, query && `, against ${against.selectedOptions[0].text}`);
  const response = await post(file, query, "html");
  if (response.headers.get("content-type") === "application/json") return [name, ...totals(await response.json())];
  const save = html("button", {}, "Save report.json");
  const unsaved = html("div", {});
  save.onclick = () => {
    unsaved.replaceChildren();
    post(file, query, "json").then(download).catch((error) => unsaved.append(notice("Not saved", error.message)));
  };
  return [html("p", { class: "controls" }, name, save), unsaved, reportFrame(await response.text())];
}

async function download(response) {
  const href = URL.createObjectURL(await response.blob());
  html("a", { href, download: "report.json" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function reportFrame(srcdoc) {
  const frame = html("iframe", { title: "Report", sandbox: "allow-same-origin", srcdoc });
  frame.onload = () => {
    takeDrops(frame.contentWindow); // A frame's events do not reach the page.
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

function refusal({ message, problems, truncated }) {
  if (!problems?.length) return [notice("Not verified", message)];
  const fault = ({ line, id, cause }) =>
    html("li", {}, html("b", {}, line ? `Line ${line}` : "The file"), id && html("code", {}, id), html("p", {}, cause));
  const stopped = `Checking stopped after ${problems.length} faults, so there may be more.`;
  return [
    notice("Not verified", `${chosenFile?.name} gets no score until this is put right.`),
    against.value && chosenTasksReminder(),
    html("ol", { class: "card faults" }, ...problems.map(fault), truncated && html("li", {}, html("b", {}, stopped))),
  ];
}

/** The choice under "Against" may be left over from an earlier file. */
function chosenTasksReminder() {
  const retry = html("button", {}, "Use the tasks that the file is for");
  retry.onclick = () => {
    against.value = "";
    verify(chosenFile);
  };
  const reminder = `It was checked against ${against.selectedOptions[0].text}, which is chosen under “Against”.`;
  return html("p", { class: "controls" }, html("span", {}, reminder), retry);
}
