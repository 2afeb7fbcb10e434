"""Every page, empty, full and in error: axe finds nothing serious, and nothing overflows.

With ASSIZE_SCREENSHOTS set to a folder, each page is saved there at both widths, light and dark.
"""

import os
from pathlib import Path
from typing import Literal

from conftest import Server, cases, press, upload
from playwright.sync_api import Page

FIXTURES = Path(__file__).parents[2] / "input/tests/fixtures"
LOOKS: list[tuple[int, Literal["light", "dark"]]] = [(1280, "light"), (390, "dark"), (390, "light"), (1280, "dark")]
AXE = """async () => (await axe.run({ resultTypes: ["violations"] })).violations
    .filter((found) => ["serious", "critical"].includes(found.impact))
    .map((found) => `${found.id}: ${found.nodes[0].html}`)"""


class Inspector:
    def __init__(self, page: Page, server: Server) -> None:
        self.page, self.server = page, server
        self.findings: list[str] = []
        page.add_init_script(path=os.environ["ASSIZE_AXE"])

    def look(self, name: str, path: str | None = None, status: int = 200) -> None:
        page, folder = self.page, os.environ.get("ASSIZE_SCREENSHOTS")
        if path:
            response = page.goto(self.server.url + path)
            assert response and response.status == status, name
        # The first two looks cover both widths and both themes.
        for width, scheme in LOOKS if folder else LOOKS[:2]:
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=scheme)
            found = page.evaluate(AXE)
            if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
                found.append("it scrolls sideways")
            self.findings += [f"{name}, {width} {scheme}: {finding}" for finding in found]
            if folder:
                page.screenshot(path=f"{folder}/{name}-{width}-{scheme}.png", full_page=True, caret="initial")
        page.set_viewport_size({"width": 1280, "height": 800})


def test_the_wizard_is_accessible(page: Page, server: Server) -> None:
    inspector = Inspector(page, server)
    inspector.look("history-empty", "/runs")
    inspector.look("rubric-empty", "/rubric?name=legal")
    inspector.look("not-found", "/runs/none", 404)
    inspector.look("domain", "/")
    page.get_by_role("radio", name="Legal").check()
    press(page, "Continue")
    inspector.look("upload-empty")
    upload(page, server.write("odd.jsonl", [{"asked": "When?", "said": "Monday."}]))
    inspector.look("upload-error")
    upload(page, FIXTURES / "labelled.pdf")
    inspector.look("upload-full")
    page.get_by_role("link", name="Edit").first.click()
    page.wait_for_url("**/pair*")
    inspector.look("pair")
    press(page, "Cancel")
    upload(page, server.write("many.jsonl", cases(900)))
    press(page, "Continue")
    page.get_by_label("Threshold").fill("")
    press(page, "Continue")
    inspector.look("criteria-error")
    page.get_by_label("Threshold").fill("75")
    press(page, "Continue")
    inspector.look("model")
    page.get_by_role("radio", name="slow:mock").check()
    press(page, "Start evaluating")
    inspector.look("evaluate")
    press(page, "Cancel")
    inspector.look("cancelled")
    assert not inspector.findings


def test_the_pages_of_runs_are_accessible(page: Page, server: Server) -> None:
    inspector = Inspector(page, server)
    base = server.judged(24, "--judge house --rubric legal", wrong_every=12)
    new = server.judged(24, "--judge house --rubric legal", wrong_every=3)
    garbled = server.judged(3, "--judge garbled")
    for system, wrong_every in [("alpha", 2), ("beta", 3), ("gamma", 7)]:
        server.write(f"{system}.jsonl", cases(4, wrong_every))
    ranked = server.cli("compare alpha.jsonl beta.jsonl gamma.jsonl --judge house")["run"]
    audited = server.cli("audit alpha.jsonl --judge house")["run"]
    for name, path in [
        ("history", "/runs"),
        ("results", f"/runs/{new}?limit=6"),
        ("results-errors", f"/runs/{garbled}?search=nothing"),
        ("case", f"/runs/{new}/case?id=q3"),
        ("queue", f"/runs/{base}/review"),
        ("weights", f"/runs/{new}/weights?threshold=0"),
        ("agreement-empty", f"/runs/{new}/agreement"),
        ("diff", f"/diff?run={new}&run={base}"),
        ("rubrics", "/rubrics"),
        ("activity", "/activity"),
        ("rubric", "/rubric?name=legal"),
        ("audit", f"/runs/{audited}"),
        ("delete", f"/runs/{new}/delete"),
        ("ranking", f"/runs/{ranked}"),
    ]:
        inspector.look(name, path)
    with page.expect_navigation():
        page.locator("#cases tbody a").first.click()
    inspector.look("pairwise")
    inspector.look("label-start", f"/runs/{new}/label")
    page.get_by_label("Your name").fill("Ada Lovelace")
    press(page, "Start labelling")
    inspector.look("label")
    for case in cases(24):
        label = {"case": case["id"], "rater": "Ada", "label": "fail" if case["id"][-1] in "369" else "pass"}
        assert page.request.post(f"{server.url}/api/runs/{new}/labels", data=label).ok
    inspector.look("agreement", f"/runs/{new}/agreement")
    assert not inspector.findings


def test_signing_in_is_accessible_and_leads_back(page: Page, tmp_path: Path) -> None:
    server = Server(tmp_path, {})
    server.env["ASSIZE_TOKEN"] = "a-secret-for-this-test"
    with server:
        inspector = Inspector(page, server)
        page.goto(f"{server.url}/rubrics")
        page.get_by_label("Access token").fill("a guess")
        press(page, "Sign in")
        inspector.look("sign-in-error")
        page.get_by_label("Access token").fill(server.env["ASSIZE_TOKEN"])
        press(page, "Sign in")
        assert page.url.endswith("/rubrics")
        press(page, "Sign out")
        page.goto(f"{server.url}/runs")
        assert "/sign-in" in page.url and not inspector.findings
