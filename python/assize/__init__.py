"""Judge AI answers, measure the judge, and gate releases on the result.

    import assize

    result = assize.judge("answers.csv", rubric="correctness")
    print(result.summary.pass_rate.value)
    result.save("report.html")

Each name is loaded when it is first used, so that importing this costs next to nothing.
"""

from importlib import import_module

TYPE_CHECKING = False

_HOMES = {
    "_commands": "agree agree_async audit audit_async compare compare_async diff diff_async "
    "judge judge_async label label_async rank rank_async resume resume_async run run_async tune tune_async",
    "_judges": "Judge",
    "_progress": "Progress",
    "_result": "Record Result",
    "config": "EvaldeckConfig",
    "errors": "AssizeError InvalidError NotFoundError UnavailableError UndecidedError",
    "evaluator": "EvaluationRunner Evaluator",
    "results": "EvaluationResult GradeResult GradeStatus MetricResult RunResult SuiteResult TurnResult",
    "test_case": "EvalCase EvalSuite ExpectedBehavior GraderConfig Turn",
    "testing": "assert_passes",
    "trace": "Message Step StepStatus StepType TokenUsage Trace TraceStatus",
}
_HOME_OF = {name: module for module, names in _HOMES.items() for name in names.split()}
_MODULES = ("errors", "graders", "integrations", "metrics", "testing")

__version__: str

if TYPE_CHECKING:
    from . import errors as errors
    from . import graders as graders
    from . import integrations as integrations
    from . import metrics as metrics
    from . import testing as testing
    from ._commands import agree as agree
    from ._commands import agree_async as agree_async
    from ._commands import audit as audit
    from ._commands import audit_async as audit_async
    from ._commands import compare as compare
    from ._commands import compare_async as compare_async
    from ._commands import diff as diff
    from ._commands import diff_async as diff_async
    from ._commands import judge as judge
    from ._commands import judge_async as judge_async
    from ._commands import label as label
    from ._commands import label_async as label_async
    from ._commands import rank as rank
    from ._commands import rank_async as rank_async
    from ._commands import resume as resume
    from ._commands import resume_async as resume_async
    from ._commands import run as run
    from ._commands import run_async as run_async
    from ._commands import tune as tune
    from ._commands import tune_async as tune_async
    from ._judges import Judge as Judge
    from ._progress import Progress as Progress
    from ._result import Record as Record
    from ._result import Result as Result
    from .config import EvaldeckConfig as EvaldeckConfig
    from .errors import AssizeError as AssizeError
    from .errors import InvalidError as InvalidError
    from .errors import NotFoundError as NotFoundError
    from .errors import UnavailableError as UnavailableError
    from .errors import UndecidedError as UndecidedError
    from .evaluator import EvaluationRunner as EvaluationRunner
    from .evaluator import Evaluator as Evaluator
    from .results import EvaluationResult as EvaluationResult
    from .results import GradeResult as GradeResult
    from .results import GradeStatus as GradeStatus
    from .results import MetricResult as MetricResult
    from .results import RunResult as RunResult
    from .results import SuiteResult as SuiteResult
    from .results import TurnResult as TurnResult
    from .test_case import EvalCase as EvalCase
    from .test_case import EvalSuite as EvalSuite
    from .test_case import ExpectedBehavior as ExpectedBehavior
    from .test_case import GraderConfig as GraderConfig
    from .test_case import Turn as Turn
    from .testing import assert_passes as assert_passes
    from .trace import Message as Message
    from .trace import Step as Step
    from .trace import StepStatus as StepStatus
    from .trace import StepType as StepType
    from .trace import TokenUsage as TokenUsage
    from .trace import Trace as Trace
    from .trace import TraceStatus as TraceStatus
else:
    __all__ = sorted(_HOME_OF)

    def __getattr__(name: str) -> object:
        if name in _HOME_OF:
            value = getattr(import_module(f".{_HOME_OF[name]}", __name__), name)
        elif name in _MODULES:
            value = import_module(f".{name}", __name__)
        elif name == "__version__":
            value = import_module("._native", __name__).VERSION
        else:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = value
        return value

    def __dir__() -> list[str]:
        return [*__all__, *_MODULES, "__version__"]
