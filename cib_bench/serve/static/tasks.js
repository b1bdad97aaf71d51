// The list of tasks. The address is its whole state: `suite` and `split` or `tasks`, then `search`, `page` and `task`.

import { byId, get, notLoaded, quiet, region } from "./parts.js";
import { taskEntry } from "./task.js";

const TASKS_ON_A_PAGE = 10;
const FIRST_SHOWN = "suite=skills&split=core";
const TYPING_PAUSE_MS = 300;

const showTasks = region("task-list", notLoaded);
let firstShown, shownQuery, typing;

const withoutBlanks = (values) => new URLSearchParams(Object.entries(values).filter(([, value]) => value));
const choiceOf = ({ suite, split, tasks }) => withoutBlanks(tasks ? { tasks } : { suite, split }).toString();
const parsed = (query) => Object.fromEntries(new URLSearchParams(query));

function place() {
  const given = parsed(location.search);
  const page = /^[1-9]\d{0,8}$/.test(given.page) ? Number(given.page) : 1;
  const choice = choiceOf(given.suite ? { split: "core", ...given } : given) || firstShown;
  return { choice, search: given.search ?? "", page, task: given.task };
}

function remember({ choice, search, page, task }, method) {
  history[method](null, "", `?${withoutBlanks({ ...parsed(choice), search, page, task })}#tasks`);
  shownQuery = location.search;
}

function go(change, method = "pushState") {
  remember({ ...place(), page: 1, task: undefined, ...change }, method);
  return browse();
}

/** Shows the place that the address names. Until it has come, the pager is off, since it knows only the old list. */
async function browse() {
  const here = place();
  shownQuery = location.search;
  clearTimeout(typing);
  byId("browse").value = here.choice;
  byId("search").value = here.search;
  byId("position").textContent = "";
  byId("previous").disabled = byId("next").disabled = true;
  byId("task-list").inert = true;
  if (!(await showTasks((isLatest) => entries(here, isLatest)))) return;
  byId("task-list").inert = false;
  byId("task-list").querySelector(".task[open]")?.scrollIntoView();
}

async function entries({ choice, search, page, task }, isLatest) {
  const offset = (page - 1) * TASKS_ON_A_PAGE;
  const found = await get(`v1/tasks?${choice}&${withoutBlanks({ search, offset, limit: TASKS_ON_A_PAGE })}`);
  if (!isLatest()) return [];
  // An address may be written by hand, or be older than the tasks.
  if (task && search !== task && !found.tasks.some(({ id }) => id === task)) {
    return go({ search: task, task }, "replaceState");
  }
  if (!found.total) return [quiet(`No task here has “${search}” in its id or its text.`)];
  if (!found.tasks.length) return go({ page: Math.ceil(found.total / TASKS_ON_A_PAGE), task }, "replaceState");

  byId("position").textContent = `${offset + 1} to ${offset + found.tasks.length} of ${found.total}`;
  byId("previous").disabled = page === 1;
  byId("next").disabled = found.next_offset === null;
  return found.tasks.map((each, index) => {
    const entry = taskEntry(each, found.summaries[index], each.id === task);
    entry.addEventListener("toggle", () => {
      if (!isLatest()) return;
      if (entry.open) remember({ ...place(), task: each.id }, "replaceState");
      else if (place().task === each.id) remember({ ...place(), task: undefined }, "replaceState");
    });
    return entry;
  });
}

function turnPage(button, step) {
  byId(button).onclick = async () => {
    await go({ page: place().page + step });
    // A button loses the keyboard's focus while it is off.
    if (document.activeElement === document.body) byId(button).focus({ preventScroll: true });
  };
}

/** Offers each set of tasks, for browsing and for verifying, and shows the one that the address names. */
export async function startBrowsing() {
  const { splits } = await get("v1/index-entry").catch((error) => {
    byId("task-list").replaceChildren(...notLoaded(error));
    return {};
  });
  if (!splits) return;
  for (const offer of splits) {
    const label = `${offer.suite} ${offer.tasks ?? offer.split}${offer.hidden ? " (hidden)" : ""}`;
    for (const id of ["against", "browse"]) byId(id).append(new Option(label, choiceOf(offer)));
  }
  firstShown = splits.map(choiceOf).includes(FIRST_SHOWN) ? FIRST_SHOWN : choiceOf(splits[0]);

  const search = byId("search");
  byId("browse").onchange = ({ target }) => go({ choice: target.value, search: search.value });
  search.oninput = () => {
    clearTimeout(typing);
    // One search is one step of the history, however it was typed.
    typing = setTimeout(() => go({ search: search.value }, place().search ? "replaceState" : "pushState"), TYPING_PAUSE_MS);
  };
  turnPage("previous", -1);
  turnPage("next", 1);
  addEventListener("popstate", () => location.search !== shownQuery && browse());
  await browse();
}
