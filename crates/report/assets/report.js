// Filters, pages and prints the cases of the HTML report. Without this script, all of them are listed.
"use strict";

document.documentElement.classList.add("scripted");

addEventListener("DOMContentLoaded", () => {
  /** Cases are shown this many at a time. */
  const PAGE = 100;
  /** A report of at most this many cases starts with them open. */
  const OPEN_AT_START = 10;
  /** A selection of at most this many cases prints in full, and a larger one as a list. */
  const PRINTED_IN_FULL = 200;

  const [filter, status, more, expand] = ["filter", "selection", "more", "expand"].map((id) => document.getElementById(id));
  if (!filter || !status || !more || !expand) return;
  const cases = [...document.querySelectorAll(".case")];
  let selected = cases;
  let condition = "";
  /** @type {Element[]} */
  let shown = [];
  let limit = PAGE;

  /** @type {(selector: string) => HTMLInputElement | null} */
  const input = (selector) => filter.querySelector(selector);
  /** @type {(number: number) => string} */
  const count = (number) => number.toLocaleString("en");

  /**
   * A case's `details`. Most cases are held as text in a `noscript` until first needed.
   * @type {(item: Element) => HTMLDetailsElement}
   */
  const details = (item) => {
    // This is the report's own markup, in which every text is already escaped.
    if (item.firstElementChild?.localName === "noscript") item.innerHTML = item.textContent ?? "";
    return /** @type {HTMLDetailsElement} */ (item.firstElementChild);
  };

  /** @type {(item: Element) => void} */
  const open = (item) => void (details(item).open = true);

  /** @type {(item: Element) => string} */
  const summary = (item) =>
    item.querySelector("summary")?.textContent ??
    (item.textContent ?? "")
      .split("</summary>", 1)[0]
      .replace(/<[^>]*>/g, "")
      .replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));

  /** @type {(items: Element[], remark?: string) => void} */
  const show = (items, remark = "") => {
    shown.forEach((item) => item.classList.remove("shown"));
    shown = items;
    shown.forEach(details);
    shown.forEach((item) => item.classList.add("shown"));
    more.hidden = shown.length >= selected.length;
    status.textContent = `Showing ${count(shown.length)} of ${count(selected.length)}${condition}.${remark}`;
  };

  const select = () => {
    const verdict = input("[name=verdict]:checked")?.value;
    const warned = input("#warned")?.checked;
    const reviewed = input("#reviewed")?.checked;
    const words = input("#words")?.value.trim().toLowerCase();
    selected = cases.filter(
      (item) =>
        (!verdict || item.getAttribute("data-verdict") === verdict) &&
        (!warned || item.hasAttribute("data-warned")) &&
        (!reviewed || item.hasAttribute("data-reviewed")) &&
        (!words || summary(item).toLowerCase().includes(words)),
    );
    const parts = [verdict && `the verdict ${verdict}`, warned && "a warning", reviewed && "a reviewer’s decision", words && `the words “${words}”`].filter(Boolean);
    condition = parts.length ? ` with ${parts.join(" and ")}, out of ${count(cases.length)} in all` : "";
    limit = PAGE;
    show(selected.slice(0, limit));
  };

  /** @type {(hash: string) => void} */
  const reveal = (hash) => {
    const item = document.getElementById(hash.slice(1));
    if (!item?.matches(".case")) return;
    if (!shown.includes(item)) show([...shown, item]);
    open(item);
    item.scrollIntoView();
  };

  filter.addEventListener("input", select);
  more.addEventListener("click", () => show(selected.slice(0, (limit += PAGE))));
  expand.addEventListener("click", () => shown.forEach(open));
  addEventListener("click", ({ target }) => target instanceof HTMLAnchorElement && reveal(target.hash));
  addEventListener("beforeprint", () => {
    const inFull = selected.length <= PRINTED_IN_FULL;
    const opened = inFull ? selected.filter((item) => !details(item).open) : [];
    opened.forEach(open);
    show(selected, inFull ? "" : ` The HTML file holds each one's texts and grades; select ${PRINTED_IN_FULL} or fewer to print those too.`);
    const restore = () => {
      opened.forEach((item) => (details(item).open = false));
      show(selected.slice(0, limit));
    };
    addEventListener("afterprint", restore, { once: true });
  });

  select();
  if (cases.length <= OPEN_AT_START) cases.forEach(open);
  reveal(location.hash);
});
