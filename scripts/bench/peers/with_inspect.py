"""Judges recorded answers with Inspect AI's model-graded scorer."""

import json
import sys

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, get_model
from inspect_ai.scorer import model_graded_qa
from inspect_ai.solver import Generate, Solver, TaskState, solver


def recorded() -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        state.output = ModelOutput.from_content("recorded", state.metadata["output"])
        return state

    return solve


path, name, criterion, concurrency = sys.argv[1:]
with open(path) as lines:
    samples = [Sample(case["input"], target=criterion, metadata=case) for case in map(json.loads, lines)]
task = Task(samples, solver=solver(recorded)(), scorer=model_graded_qa())
model = get_model(f"openai/{name}", responses_api=False)
[log] = eval(task, model=model, max_connections=int(concurrency), display="none")
sys.exit(log.status != "success")
