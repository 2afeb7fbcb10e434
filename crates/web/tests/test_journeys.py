"""What a reviewer does, from start to end, in Chromium."""

import re
from pathlib import Path

from conftest import Server, cases, fetch, press, upload
from openpyxl import Workbook
from playwright.sync_api import Page, expect

PDF = Path(__file__).parents[2] / "input/tests/fixtures/labelled.pdf"


def at_step(page: Page, name: str) -> None:
    expect(page.locator("[aria-current=step]")).to_contain_text(name)


def to_the_model_step(page: Page, server: Server, file: Path) -> None:
    page.goto(server.url)
    press(page, "Continue")
    upload(page, file)
    press(page, "Continue")
    press(page, "Continue")


def test_a_pdf_goes_through_all_six_steps(page: Page, server: Server) -> None:
    page.goto(server.url)
    at_step(page, "Domain")
    page.get_by_role("radio", name="Legal").check()
    press(page, "Continue")

    at_step(page, "Upload")
    upload(page, PDF)
    pairs = len(server.cli(f"judge {PDF} --judge house")["cases"])
    expect(page.get_by_role("heading", level=1)).to_have_text(f"{pairs} pairs found")
    with page.expect_navigation():
        page.get_by_role("button", name="Leave out").last.click()
    page.get_by_role("link", name="Edit").first.click()
    page.get_by_label("Answer to judge").fill("This was WRONGLY advised.")
    press(page, "Save")
    press(page, "Continue")

    at_step(page, "Criteria")
    page.get_by_label("Weight").first.fill("8")
    expect(page.get_by_label("Share").first).to_have_text("50%")
    press(page, "Remove jurisdiction")
    press(page, "Add a criterion")
    name = page.get_by_role("textbox", name="Criterion", exact=True).last
    expect(name).to_be_focused()
    page.keyboard.type("plain words")
    expect(name).to_have_value("plain words")
    press(page, "Continue")
    expect(page.get_by_role("alert")).to_contain_text("it asks nothing")
    page.get_by_label("What a good answer does").last.fill("A client could follow it.")
    press(page, "Continue")

    at_step(page, "Model")
    page.get_by_role("radio", name="slow:mock").check()
    press(page, "Start evaluating")
    run = page.url.rsplit("/", 1)[1]
    at_step(page, "Results")
    assert fetch(f"{server.url}/api/runs/{run}")["summary"]["passed"] == pairs - 1

    press(page, "Model")
    expect(page.get_by_role("radio", name="slow:mock")).to_be_checked()
    page.get_by_role("radio", name="house:mock").check()
    press(page, "Start evaluating")
    expect(page.get_by_text(f"{pairs - 2} of {pairs - 1} decided cases passed")).to_be_visible()
    expect(page.get_by_text("1 edited, 1 left out")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_text("Download", exact=True).click()
        page.get_by_role("link", name="Excel workbook").click()
    assert download.value.path().read_bytes().startswith(b"PK")

    press(page, "1 Failed")
    page.locator("#cases tbody a").first.click()
    expect(page.get_by_text("(0 × 8 + 0 × 3 + 0 × 3 + 0 × 1) ÷ 15 = 0")).to_be_visible()
    page.locator("summary", has_text="plain words").click()
    expect(page.locator("details[open] pre").first).to_contain_text("A client could follow it.")


def test_back_reload_and_links_keep_the_state(page: Page, server: Server) -> None:
    page.goto(server.url)
    page.get_by_role("radio", name="Finance").check()
    press(page, "Continue")
    page.get_by_label("Or paste").fill("Q: What is the fee?\nA: One per cent.\n\nQ: Is it safe?\nA: Not wholly.")
    press(page, "Use this text")
    press(page, "Continue")
    page.get_by_label("Threshold").fill("63")
    press(page, "Domain")
    expect(page.get_by_role("radio", name="Finance")).to_be_checked()
    press(page, "Continue")
    expect(page.get_by_role("heading", level=1)).to_have_text("2 pairs found")
    press(page, "Continue")
    with page.expect_response(lambda response: response.status == 204):
        page.get_by_label("Name of this rubric").fill("Fund advice")
    page.reload()
    expect(page.get_by_label("Threshold")).to_have_value("63")
    press(page, "Save for next time")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download YAML").click()
    download.value.save_as(server.folder / "own.yaml")
    rubric = fetch(f"{server.url}/api/runs/{server.judged(2, '--judge house --rubric own.yaml')}")["spec"]["rubric"]
    finance = fetch(f"{server.url}/api/rubrics/finance")["rubric"]
    assert rubric == {**finance, "name": "Fund advice", "threshold": 63}

    page.goto(server.url)
    expect(page.get_by_role("radio", name="Fund advice")).to_be_visible()
    press(page, "Continue")
    press(page, "Try a sample instead")
    press(page, "Continue")
    upload(page, server.folder / "own.yaml", "Import YAML")
    with page.expect_navigation():
        page.get_by_label("Scale").select_option(label="Scores from 1 to 5")
    expect(page.get_by_label("Threshold")).to_have_value("3.52")


def test_a_dropped_file_with_odd_headers_is_mapped_by_hand(page: Page, server: Server) -> None:
    page.goto(server.url)
    press(page, "Continue")
    drop = """(text) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], "export.csv"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }"""
    page.evaluate(drop, "a" * (3 << 20))
    expect(page.get_by_role("status")).to_contain_text("larger than the limit of 2 MB")
    page.evaluate(drop, "Asked,Said\nWhen?,On Monday.\nWhere?,In Leeds.\n")
    expect(page.get_by_role("alert")).to_contain_text("no column holds the output")
    page.locator("select[name=input]").select_option(label="Asked")
    page.locator("select[name=output]").select_option(label="Said")
    press(page, "Apply")
    expect(page.locator("#pairs")).to_contain_text("In Leeds.")


def test_a_workbooks_sheet_and_header_row_and_a_nested_answer_are_chosen_from_lists(
    page: Page, server: Server, tmp_path: Path
) -> None:
    book = Workbook()
    for sheet in [book.worksheets[0], book.create_sheet("February")]:
        for row in [["Checked by", "Ann"], ["Asked", "Log"], ["Why?", f'{{"said": "In {sheet.title}."}}']]:
            sheet.append(row)
    book.save(tmp_path / "months.xlsx")
    page.goto(server.url)
    press(page, "Continue")
    upload(page, tmp_path / "months.xlsx")
    expect(page.locator("main")).not_to_contain_text("--sheet")
    page.get_by_label("Sheet").select_option("February")
    press(page, "Apply")
    page.get_by_label("Row with the headers").select_option("Row 2: Asked | Log")
    press(page, "Apply")
    page.get_by_role("combobox", name="Question").select_option("Asked")
    page.get_by_label("Answer to judge").select_option("Log.said")
    press(page, "Apply")
    expect(page.get_by_role("heading", level=1)).to_have_text("1 pair found")
    expect(page.get_by_role("cell", name="In February.")).to_be_visible()


def test_with_no_key_a_newcomer_reaches_results_by_keyboard(page: Page, tmp_path: Path) -> None:
    def tab_to(name: str) -> None:
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.textContent") == name:
                with page.expect_navigation():
                    return page.keyboard.press("Enter")
        raise AssertionError(f"Tab never reaches {name}")

    with Server(tmp_path, {}) as server:
        page.goto(server.url)
        page.get_by_role("radio", name="General").press("ArrowDown")
        for name in ["Continue", "Try a sample instead", "Continue", "Continue"]:
            tab_to(name)
        expect(page.get_by_text("cannot grade by the Legal rubric")).to_be_visible()
        tab_to("Start evaluating")
        expect(page.get_by_text("decided cases passed")).to_be_visible(timeout=600_000)
        expect(page.get_by_role("row", name="May the tenant sublet")).to_contain_text("Failed")
        expect(page.get_by_role("row", name="Which law governs")).to_contain_text("Passed")


def test_a_sample_is_labelled_blind_by_keyboard_through_to_agreement(page: Page, server: Server) -> None:
    run = server.judged(40)
    page.goto(f"{server.url}/runs/{run}/agreement")
    press(page, "Label a sample")
    page.get_by_label("Your name").fill("Ada Lovelace")
    page.get_by_label("Cases in the sample").fill("30")
    press(page, "Start labelling")
    with page.expect_navigation():
        page.keyboard.press("ArrowRight")
    for labelled in range(30):
        shown = page.locator(".sided").inner_text()
        assert f"{labelled} of 30 labelled" in shown and not re.search("Passed|Failed", shown)
        # The first three labels differ from the judge's verdicts.
        with page.expect_navigation():
            page.keyboard.press("f" if ("WRONGLY" in shown) != (labelled < 3) else "p")
    expect(page.get_by_text("The judge agrees with people on 90%")).to_be_visible()
    expect(page.locator(".headline").first).to_contain_text("Corrected pass rate")
    expect(page.locator(".matrix").first).to_be_visible()
    press(page, "Results")
    expect(page.get_by_role("heading", name="corrected by people’s labels")).to_be_visible()


def test_an_override_is_recorded_beside_the_verdict(page: Page, server: Server) -> None:
    run = server.judged(8)
    page.goto(f"{server.url}/runs/{run}/review")
    expect(page.get_by_text("3 cases to review")).to_be_visible()
    press(page, "Start reviewing")
    page.get_by_label("Your name").fill("Ada Lovelace")
    press(page, "Confirm the pass")
    expect(page.get_by_role("heading", name="Case q4")).to_be_visible()
    press(page, "Override: pass")
    expect(page.get_by_role("alert")).to_contain_text("A reason is needed")
    page.get_by_label("Reason").fill("The clause does say thirty days.")
    press(page, "Override: pass")
    press(page, "Results")
    expect(page.get_by_text("1 case got another verdict from a reviewer")).to_be_visible()
    press(page, "6 Passed")
    expect(page.get_by_role("row", name="q4")).to_contain_text("Passed by a reviewerAda LovelaceJudge: Failed")
    press(page, "q4")
    expect(page.get_by_role("heading", name="Case q4")).to_contain_text("Judge: Failed")
    expect(page.get_by_role("button", name="Change to fail")).to_be_visible()
    expect(page.locator(".decision")).to_contain_text(re.compile(r"thirty days\.Decided by Ada Lovelace, \d+ \w+ 20"))


def test_a_run_finishes_after_its_server_is_killed(page: Page, server: Server, judges: dict[str, str]) -> None:
    before = fetch(f"{judges['slow']}/stats")["calls"]
    to_the_model_step(page, server, server.write("many.jsonl", cases(80)))
    page.get_by_role("radio", name="slow:mock").check()
    press(page, "Start evaluating")
    at_step(page, "Evaluate")
    expect(page.locator("#rows")).to_contain_text("Passed")
    server.kill()
    assert fetch(f"{judges['slow']}/stats")["calls"] - before < 160
    server.start()
    expect(page.get_by_text("80 of 80 decided cases passed")).to_be_visible()
    # Two criteria apply to each case. Only what was in flight, or had just landed, is asked twice.
    assert 160 <= fetch(f"{judges['slow']}/stats")["calls"] - before <= 166


def test_cases_that_were_not_judged_say_why_and_can_be_tried_again(page: Page, server: Server) -> None:
    run = server.judged(2, "--judge garbled")
    calls = fetch(f"{server.url}/api/runs/{run}")["summary"]["calls"]
    page.goto(f"{server.url}/runs/{run}")
    expect(page.locator("#rows").get_by_role("row", name="q1")).to_contain_text(
        re.compile("Rejected: not judged.*could not", re.S)
    )
    press(page, "Try them again")
    expect(page.get_by_role("button", name="Try them again")).to_be_visible()
    assert fetch(f"{server.url}/api/runs/{run}")["summary"]["calls"] > calls
    press(page, "Delete")
    press(page, "Delete the run")
    expect(page.get_by_text("No runs yet")).to_be_visible()
