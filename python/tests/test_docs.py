"""The examples of the manual, as they are written."""

import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["python.md", "evaldeck.md"])
def test_the_examples_run(page):
    examples = re.findall(r"^```python\n(.*?)^```", (DOCS / page).read_text(), re.DOTALL | re.MULTILINE)
    scope = {}
    exec("\n".join(examples), scope)
    for name in [name for name in scope if name.startswith("test_")]:
        scope[name]()
    assert scope["result"].passed if page == "evaldeck.md" else scope["result"].exit_code == 0
