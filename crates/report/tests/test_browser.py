"""The HTML report in Chromium: filtering, paging, links and printing."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pypdfium2
import pytest
from playwright.sync_api import Browser, Page, expect, sync_playwright

CASES = 250
MARKUP = "</noscript><img src=x onerror=\"document.title='ran'\"> & 'more'"


@pytest.fixture(scope="module")
def report(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A report in which only the last case fails. Its id and its texts hold markup."""
    folder = tmp_path_factory.mktemp("report")
    rows = [{"id": f"c{n}", "input": f"Question {n}?", "output": f"Answer {n}."} for n in range(CASES - 1)]
    rows.append({"id": 'last "<é>', "input": MARKUP, "output": f"WRONGLY {MARKUP}"})
    (folder / "cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with subprocess.Popen([os.environ["ASSIZE_MOCK"], "--fail-if", "WRONGLY"], stdout=subprocess.PIPE) as mock:
        try:
            assert mock.stdout
            env = {"OPENAI_BASE_URL": mock.stdout.readline().decode().strip() + "/v1", "OPENAI_API_KEY": "mock"}
            line = "judge cases.jsonl --judge openai:gpt-4o-mini --rubric relevance --output-file report.html"
            subprocess.run([os.environ["ASSIZE_BIN"], *line.split()], cwd=folder, env=env, check=True)
        finally:
            mock.terminate()
    return folder / "report.html"


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser: Browser, report: Path) -> Page:
    page = browser.new_page()
    page.goto(report.as_uri())
    return page


def printed(page: Page) -> str:
    return " ".join(
        " ".join(sheet.get_textpage().get_text_range() for sheet in pypdfium2.PdfDocument(page.pdf())).split()
    )


def test_cases_are_paged_and_filtered(page: Page) -> None:
    shown = page.locator(".case:visible")
    expect(shown).to_have_count(100)
    page.get_by_role("button", name="Show more").click()
    expect(shown).to_have_count(200)
    page.get_by_role("searchbox").fill("& 'MORE'")
    expect(shown).to_have_count(1)
    page.get_by_role("radio", name="pass").check()
    expect(shown).to_have_count(0)


def test_a_link_opens_a_case_beyond_the_first_page_and_its_markup_stays_text(page: Page) -> None:
    page.get_by_role("link", name='last "<é>').click()
    expect(page.get_by_text(f"WRONGLY {MARKUP}")).to_be_visible()
    assert page.locator("img").count() == 0


def test_a_large_selection_prints_as_a_list_and_a_small_one_in_full(page: Page) -> None:
    everything = printed(page)
    assert "Question 248?" in everything and "Input hash" in everything and "WRONGLY" not in everything
    page.get_by_role("radio", name="fail").check()
    failures = printed(page)
    assert "WRONGLY" in failures and "with the verdict fail, out of 250" in failures and "Question" not in failures


def test_every_case_is_listed_without_scripts(browser: Browser, report: Path) -> None:
    page = browser.new_page(java_script_enabled=False)
    page.goto(report.as_uri())
    assert page.locator("summary:visible").count() == CASES
