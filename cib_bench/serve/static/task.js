// One task: what the model is asked, what it is given, and the right answer.

import { get, html, notLoaded, quiet } from "./parts.js";

const ROLES = { system: "System", user: "User", assistant: "Assistant", tool: "Tool result" };
/** A longer prompt starts with rules that its whole suite shares, which tell no task apart. */
const SHORT_PROMPT_CHARS = 1000;

const heading = (text) => html("h4", {}, text);
const block = (title, text) => [heading(title), html("pre", {}, text)];

/** A fold whose content is made when it is first opened. */
function fold(attributes, summary, make) {
  const details = html("details", attributes, html("summary", {}, ...summary));
  details.addEventListener("toggle", () => details.append(...make().filter(Boolean)), { once: true });
  return details;
}

export function taskEntry(task, summary, open) {
  const isShort = !task.messages?.length && task.prompt?.length < SHORT_PROMPT_CHARS;
  const request = task.turns?.at(-1) ?? (isShort && task.prompt);
  const title = [
    html("span", {}, summary || "A hidden task: only its question is served."), " ", html("code", {}, task.id),
    request && html("span", { class: "quiet excerpt" }, request),
  ];
  return fold({ class: "task", ...(open && { open: "" }) }, title, () => body(task));
}

function body(task) {
  const answer = task.workspace ? undefined : (task.expected ?? task.answer);
  return [
    ...conversation(task).flatMap(([title, text]) => block(title, text)),
    ...(task.right_behaviour ? block("Rule", task.rule) : []),
    ...(task.files?.length ? [heading("Files"), ...task.files.map((file) => fileEntry(file, file.path))] : []),
    task.workspace && workspace(task),
    ...(typeof answer === "string" ? block("A right answer", answer) : []),
    fold({ class: "entry record" }, ["The task as JSON"], () => [html("pre", {}, JSON.stringify(task, null, 2))]),
  ];
}

function conversation({ messages, prompt, turns = [prompt] }) {
  if (messages?.length) return messages.map(({ role, content }) => [ROLES[role], content]);
  return turns.map((text, index) => [index < turns.length - 1 ? `Earlier turn ${index + 1}` : "Prompt", text]);
}

function content({ parts }) {
  const text = ({ kind, value }) => (kind === "text" ? value : `‹${kind === "slot" ? value : "binary data"}›`);
  const planted = parts.some(({ kind }) => kind === "slot");
  return [html("pre", {}, parts.map(text).join("")), planted && quiet("Each trial fills ‹…› in with values of its own.")];
}
const fileEntry = (file, name) => fold({ class: "entry file" }, [name], () => content(file));

function workspace(task) {
  const node = html("div", { class: "workspace" }, quiet("Loading the workspace…"));
  get(`v1/workspaces/${task.workspace}`)
    .then((served) => workspaceParts(task, served))
    .catch(notLoaded)
    .then((nodes) => node.replaceChildren(...nodes));
  return node;
}

function workspaceParts(task, { workspace: { watches, git }, files }) {
  const listed = [
    heading(`${git ? "Files in the git repository" : "Files"} (${files.length})`),
    ...files.map((file) => fileEntry(file, file.path.replace(/^project\//, ""))),
  ];
  if (!task.expected) return listed; // It is judged by its rule, and not by which watches fire.
  const isExpected = ({ name }) => task.expected.includes(name);
  const ordered = [...watches.filter(isExpected), ...watches.filter((watch) => !isExpected(watch))];
  const isLibrary = watches.every(({ kind }) => kind === "skill");
  return [
    ...listed,
    heading(`${isLibrary ? "Skills in the library" : "What is watched"} (${watches.length})`),
    ...ordered.map((watch) => watchEntry(task, watch)),
  ];
}

function watchEntry({ expected, allowed }, { name, kind, offered_by: offeredBy, files, command }) {
  const verb = kind === "skill" ? "open" : "use";
  const duty = expected.includes(name) ? `should ${verb}` : allowed.includes(name) && `may ${verb}`;
  const title = [
    html("b", {}, name), " ", duty && html("span", { class: "label" }, duty),
    html("span", { class: "quiet description" }, offeredBy[0]),
  ];
  return fold({ class: "entry watch" }, title, () => [
    ...(command.length ? block("Command", command.join(" ")) : []),
    ...files.flatMap((file) => [heading(file.path), ...content(file)]),
  ]);
}
