// Conveniences on top of pages that work without them: dropping files, keeping edits, live results and keys.

const REFRESH_MS = 1000;
const KEEP_AFTER_MS = 400;

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} [root]
 * @returns {T[]}
 */
function all(selector, type, root = document) {
  return [...root.querySelectorAll(selector)].flatMap((element) => (element instanceof type ? [element] : []));
}

/** A second press must not start a second run. */
function submitOnce() {
  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (!(form instanceof HTMLFormElement) || event.defaultPrevented) return;
    if (form.ariaBusy) event.preventDefault();
    else if (form.method === "post" && !event.submitter?.hasAttribute("data-stays")) form.ariaBusy = "true";
  });
  addEventListener("pageshow", () => all("form[aria-busy]", HTMLFormElement).forEach((form) => (form.ariaBusy = null)));
}

/** @param {HTMLFormElement} zone */
function takeDrops(zone) {
  const [input] = all("input[type=file]", HTMLInputElement, zone);
  const [status] = all(".status", HTMLElement, zone);
  if (!input || !status) return;
  // The whole window takes the drop: one that missed the zone would replace the page with the file.
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    zone.closest("details")?.setAttribute("open", "");
    zone.classList.add("over");
  });
  addEventListener("dragleave", () => zone.classList.remove("over"));
  addEventListener("drop", (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    zone.classList.remove("over");
    input.files = event.dataTransfer.files;
    zone.requestSubmit();
  });
  zone.addEventListener("submit", (event) => {
    const [file, second] = input.files ?? [];
    const limit = Number(zone.dataset.limit);
    const tooLarge = file && file.size > limit * 2 ** 20 && `${file.name} is larger than the limit of ${limit} MB.`;
    const refusal = second ? "Drop one file at a time." : tooLarge;
    if (refusal) event.preventDefault();
    status.textContent = refusal || `Reading ${file?.name ?? "the file"}…`;
  });
}

/**
 * Shows each weight as its share of them all.
 * @param {HTMLFormElement} form
 */
function showShares(form) {
  form.addEventListener("input", () => {
    const weights = all("[data-weight]", HTMLInputElement, form).map((input) => Math.max(0, Number(input.value || 1)));
    const total = weights.reduce((sum, weight) => sum + weight, 0) || 1;
    all("output", HTMLOutputElement, form).forEach((output, row) => {
      output.value = `${Math.round((100 * (weights[row] ?? 0)) / total)}%`;
    });
  });
}

/**
 * Stores the form as it is typed, so that a reload or a link loses nothing.
 * @param {HTMLFormElement} form
 */
function keepEdits(form) {
  /** @type {number | undefined} */
  let timer;
  /** @type {Promise<unknown> | undefined} */
  let sending;
  const send = () => {
    clearTimeout(timer);
    timer = undefined;
    const body = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
    body.set("action", "keep");
    const post = () => fetch(form.getAttribute("action") ?? "", { method: "POST", body }).catch(() => {});
    const sent = (sending = Promise.resolve(sending).then(post));
    sent.then(() => sending === sent && (sending = undefined));
  };
  form.addEventListener("input", (event) => {
    if (event.target instanceof HTMLInputElement && event.target.form !== form) return;
    clearTimeout(timer);
    timer = setTimeout(send, KEEP_AFTER_MS);
  });
  // Whatever leaves the page waits for the last edit to be stored, or that edit could land after it.
  document.addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a");
    if (link && timer !== undefined) send();
    if (!link || !sending || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    sending.then(() => link.click());
  });
  form.addEventListener("submit", (event) => {
    clearTimeout(timer);
    timer = undefined;
    if (!sending) return;
    event.preventDefault();
    sending.then(() => form.requestSubmit(event.submitter));
  });
}

/** Brings in the new figures and cases until the run ends. A server that is restarting is simply asked again. */
async function followRun() {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    if (document.hidden) continue;
    const text = await fetch(location.href).then((response) => response.text(), () => "").catch(() => "");
    const fresh = new DOMParser().parseFromString(text, "text/html");
    if (!fresh.querySelector("main")) continue;
    if (!fresh.querySelector("[data-running]")) return location.reload();
    for (const part of all("[data-live]", HTMLElement)) {
      const next = fresh.getElementById(part.id);
      const inUse = part.contains(document.activeElement);
      if (next && !inUse && !next.isEqualNode(part)) part.replaceChildren(...next.childNodes);
    }
  }
}

/** Presses the control whose `aria-keyshortcuts` names the key, unless someone is typing. */
function takeKeys() {
  document.addEventListener("keydown", (event) => {
    const typing = event.target instanceof Element && event.target.matches("input, textarea, select");
    if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    const named = (/** @type {HTMLElement} */ control) => control.ariaKeyShortcuts?.toLowerCase() === event.key.toLowerCase();
    all("[aria-keyshortcuts]", HTMLElement).find(named)?.click();
  });
}

/** A menu closes on Escape, on a choice, and on a click elsewhere. */
function closeMenus() {
  const close = () => all(".menu[open]", HTMLDetailsElement).forEach((menu) => (menu.open = false));
  document.addEventListener("keydown", ({ key }) => key === "Escape" && close());
  document.addEventListener("click", ({ target }) => {
    if (!(target instanceof Element && target.closest(".menu") && !target.closest("a"))) close();
  });
}

/**
 * Lets the form be sent only with exactly two boxes ticked.
 * @param {HTMLFormElement} form
 */
function needTwo(form) {
  const check = () => {
    for (const button of all("button", HTMLButtonElement, form)) button.disabled = form.querySelectorAll(":checked").length !== 2;
  };
  form.addEventListener("change", check);
  addEventListener("pageshow", check);
  check();
}

submitOnce();
takeKeys();
closeMenus();
all(".drop", HTMLFormElement).forEach(takeDrops);
all("[data-shares]", HTMLFormElement).forEach(showShares);
all("[data-keeps]", HTMLFormElement).forEach(keepEdits);
all("[data-pair]", HTMLFormElement).forEach(needTwo);
for (const control of [...all("[data-submits]", HTMLInputElement), ...all("[data-submits]", HTMLSelectElement)]) {
  control.addEventListener("change", () => control.form?.requestSubmit());
}
if (document.querySelector("[data-running]")) followRun();
