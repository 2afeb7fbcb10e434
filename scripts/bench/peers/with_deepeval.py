"""Judges recorded answers with DeepEval's G-Eval, its steps given so that each case takes one call."""

import json
import sys

from deepeval import evaluate
from deepeval.evaluate import AsyncConfig, CacheConfig, DisplayConfig
from deepeval.metrics import GEval
from deepeval.test_case import LLMTestCase, LLMTestCaseParams

path, model, criterion, concurrency = sys.argv[1:]
with open(path) as lines:
    cases = [LLMTestCase(input=case["input"], actual_output=case["output"]) for case in map(json.loads, lines)]
shown = [LLMTestCaseParams.INPUT, LLMTestCaseParams.ACTUAL_OUTPUT]
results = evaluate(
    cases,
    [GEval(name="quality", evaluation_steps=[criterion], evaluation_params=shown, model=model)],
    async_config=AsyncConfig(max_concurrent=int(concurrency)),
    # With its cache on, 2,000 rows take over six CPU minutes.
    cache_config=CacheConfig(write_cache=False),
    display_config=DisplayConfig(show_indicator=False, print_results=False),
)
sys.exit(not all(result.success for result in results.test_results))
