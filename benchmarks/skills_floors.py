"""What can be scored on the `core` of `skills` with no language model: by sentence embeddings, or by a question mark.

pip install onnxruntime "tokenizers<0.23" scikit-learn && python -m benchmarks.skills_floors
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession
from sklearn.linear_model import LogisticRegression
from tokenizers import Tokenizer

from cib_bench.release.store import find_split
from cib_bench.trials.trial import read_trials

MODEL = "Xenova/all-MiniLM-L6-v2"


def embeddings(texts: Sequence[str]) -> dict[str, Any]:
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    session, found = InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx")), {}
    for text in texts:
        encoded = tokenizer.encode(text)
        ids = np.array([encoded.ids[: sum(encoded.attention_mask)]])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = session.run(None, inputs)[0][0].mean(axis=0)
        found[text] = mean / np.linalg.norm(mean)
    return found


def main() -> None:
    """The classifier says whether to open the nearest skill or none. It is fitted on the other repositories."""
    trials = read_trials(find_split("core", "skills"))[0]
    libraries = [{w.name: f"{w.name}: {w.offered_by[0]}" for w in each.question.watches} for each in trials]
    prompts = [each.turns[-1] for each in trials]
    vectors = embeddings([*{text for library in libraries for text in library.values()}, *prompts])
    features, nearest = [], []
    for prompt, library in zip(prompts, libraries, strict=True):
        (best, name), (second, _), *_ = sorted(((vectors[prompt] @ vectors[t], n) for n, t in library.items()))[::-1]
        features.append([*vectors[prompt], 10 * best, 10 * (best - second), "?" in prompt])
        nearest.append(name)
    table, needs_one = np.array(features), np.array([bool(each.question.expected) for each in trials])
    places, opens = np.array([each.workspace_digest for each in trials]), np.zeros(len(trials), dtype=bool)
    for place in set(places):
        fitted = LogisticRegression(max_iter=1000).fit(table[places != place], needs_one[places != place])
        opens[places == place] = fitted.predict(table[places == place])
    right = [each.question.expected == (name,) * int(o) for each, name, o in zip(trials, nearest, opens, strict=True)]
    asks = np.array(["?" in prompt for prompt in prompts])
    print(f"{MODEL} with a classifier is right on {np.mean(right):.3f} of {len(trials)} trials")
    print(f"A question mark is in {asks[~needs_one].mean():.1%} of the prompts that need no skill")
    print(f"and in {asks[needs_one].mean():.1%} of the others")


if __name__ == "__main__":
    main()
