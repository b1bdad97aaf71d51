// A Promptfoo extension. This hook sees each response before Promptfoo redacts it for its results.
"use strict";

const { appendFileSync } = require("node:fs");

exports.afterEach = (context) => {
  const { testIdx, response } = context.result;
  appendFileSync("responses.jsonl", `${JSON.stringify({ testIdx, response })}\n`);
  return context;
};
