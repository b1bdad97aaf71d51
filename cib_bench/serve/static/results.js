// The published results.

import { get, html, interval, notLoaded, percent, quiet, region, strip } from "./parts.js";
import { evidenceFile, reportLink } from "./verifying.js";

const PROVENANCE = {
  maintainer_run: "Run by the maintainers",
  self_reported: "Self-reported",
  scripted: "Scripted: measures no model",
};

export const showResults = () => region("result-tables", notLoaded)(resultTables);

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
    use ? `${run.agent} ${run.agent_version}` : `through ${run.backend === "openai" ? "a Chat Completions endpoint" : run.backend}`,
    run.temperature !== undefined && `temperature ${run.temperature}`,
    run.max_output_tokens && `at most ${run.max_output_tokens} tokens`,
    integrity.harness_failures && `harness failures: ${integrity.harness_failures}`,
    pooled_runs > 1 && `one of ${pooled_runs} runs that together score ${percent(pooled_score.rate)}`,
    !run.sandboxed && "no sandbox",
  ];
  const rate = (name, estimate) => html("span", {}, `${name} ${percent(estimate.rate)} (${interval(estimate)})`);
  const model = scripted ? `scripted: ${run.scripted}` : [run.model, run.reasoning_effort].filter(Boolean).join(", ");
  return html("tr", {},
    html("th", { scope: "row" }, `${place}. `, html("bdi", {}, model),
      html("small", { class: "quiet" }, facts.filter(Boolean).join(" · ")),
      evidenceLinks(result.evidence_sha256)),
    html("td", {}, html("div", { class: "reading" }, strip(score),
      html("b", { class: "value" }, percent(score.rate)), html("span", { class: "count" }, interval(score))),
      use && html("small", { class: "quiet rates" }, rate("Required use", use), rate("Avoided unnecessary use", avoided))));
}

function evidenceLinks(digest) {
  const download = html("a", evidenceFile(digest), `Evidence ${digest.slice(0, 8)}`);
  return html("small", { class: "links" }, reportLink(digest), download);
}
