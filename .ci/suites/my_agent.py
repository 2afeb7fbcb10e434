"""An agent and a grader written for evaldeck."""

from evaldeck import EvalCase, GradeResult, Message, Step, TokenUsage, Trace


def run_agent(text: str, history: list[Message] | None = None) -> Trace:
    trace = Trace(input=text)
    trace.add_step(Step.tool_call("search", {"query": text}, {"hits": 1}))
    trace.add_step(
        Step.llm_call("model", text, "Yes", TokenUsage(prompt_tokens=3, completion_tokens=2, total_tokens=5))
    )
    trace.complete("Yes, I can help.")
    return trace


def frugal(trace: Trace, case: EvalCase) -> GradeResult:
    if isinstance(trace, Trace) and trace.total_tokens == 5 and case.name == "is_frugal":
        return GradeResult.passed_result("frugal")
    return GradeResult.failed_result("frugal", "It took too many tokens.")
