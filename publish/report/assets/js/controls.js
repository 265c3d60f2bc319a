// The navigation, the search box and the filters. They only change the address, and show what it says.
import { HOME, LABELS, NO_LABEL, addressOf, currentView } from "./address.js";
import { index } from "./data.js";
import { button, byId, element, fill } from "./dom.js";
import { DAY_MS, dateOf, isoDay, monthInWords, parseDay, several } from "./format.js";

const search = /** @type {HTMLInputElement} */ (byId("search"));
/** @type {Map<Label, HTMLSelectElement>} */
const selects = new Map();
const period = element("select", { id: "period" });
const [from, to] = ["from", "to"].map((id) => element("input", { id, type: "date" }));
const clear = button("Clear", () => {
  go(addressOf(null, Object.fromEntries([...LABELS, "from", "to"].map((name) => [name, null]))));
  period.focus();
});

/** @param {string} address */
function go(address) {
  location.hash = address;
}

/**
 * @param {string} words
 * @param {HTMLElement} control
 */
function labelled(words, control) {
  return element("div", {}, element("label", { for: control.id }, words), control);
}

/** @param {() => void} show Draws the page of the present address. */
export function startControls(show) {
  for (const label of LABELS) {
    const select = element("select", { id: label });
    select.addEventListener("change", () => {
      const view = currentView();
      const isOfOne = view.page === "instance" || view.page === "query";
      const chosen = index.instances.find((instance) => instance.instance === select.value);
      if (isOfOne) go(addressOf(chosen ? ["instance", chosen.key] : ["instances"], { instance: null }));
      else go(addressOf(null, { [label]: select.value }));
    });
    selects.set(label, select);
  }
  period.addEventListener("change", () => {
    const [first, last] = period.value.split("..");
    go(addressOf(null, { from: first, to: last }));
  });
  for (const input of [from, to]) {
    // While a year is being typed, the value passes through 0002, 0020 and 0202.
    const isWhole = () => !input.value || (parseDay(input.value) ?? -1) >= 0;
    // One entry of the history for a date, not one for each digit.
    /** @type {string | null} */
    let written = null;
    input.addEventListener("blur", () => (written = null));
    input.addEventListener("change", () => {
      const address = addressOf(null, { [input.id]: input.value });
      if (!isWhole() || address === location.hash) return;
      if (written === location.hash) location.replace(address);
      else go(address);
      written = address;
    });
  }
  fill(
    byId("filters"),
    Array.from(selects, ([label, select]) => labelled(label[0].toUpperCase() + label.slice(1), select)),
    [labelled("Period", period), labelled("From", from), labelled("To", to), clear],
  );
  const toggle = byId("toggle-filters");
  toggle.addEventListener("click", () =>
    toggle.setAttribute("aria-expanded", String(toggle.getAttribute("aria-expanded") !== "true")),
  );
  startSearch(show);
}

/** @param {() => void} show */
function startSearch(show) {
  function find() {
    const address = addressOf(["search"], { q: search.value });
    // One entry of the history for a search, not one for each letter.
    if (currentView().page === "search") history.replaceState(null, "", address);
    else history.pushState(null, "", address);
    show();
  }
  search.addEventListener("input", find);
  search.addEventListener("keydown", (event) => event.key === "Enter" && find());
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target instanceof HTMLInputElement || event.ctrlKey || event.metaKey)
      return;
    event.preventDefault();
    search.focus();
  });
}

/** @param {View} view */
export function showControls(view) {
  const isOfOne = view.page === "instance" || view.page === "query";
  showLinks(isOfOne ? "instances" : view.page);
  for (const [label, select] of selects) {
    const chosen = isOfOne ? view.instances.map((instance) => instance.instance) : view.params.getAll(label);
    const choices = new Map(
      index.instances.map((each) => [
        each[label] || NO_LABEL,
        label === "engine" ? each.engineName : each[label] || "(none)",
      ]),
    );
    const isUseless = isOfOne ? label !== "instance" : choices.size < 2 && !chosen.length;
    select.parentElement?.toggleAttribute("hidden", isUseless);
    const sorted = Array.from(choices).sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
    offer(
      select,
      [["", "All"], ...sorted],
      chosen.join(", "),
      chosen.length > 2 ? `${chosen.length} chosen` : chosen.join(", "),
    );
  }
  const [first, last] = [isoDay(view.from), isoDay(view.last)];
  offer(
    period,
    periods(),
    `${first}..${view.isPast && view.params.has("to") ? last : ""}`,
    several(Math.max(view.last - view.from + 1, 0), "day"),
  );
  if (from.value !== first && document.activeElement !== from) from.value = first;
  if (to.value !== last && document.activeElement !== to) to.value = last;
  const set = [...LABELS, "from", "to"].filter((name) => view.params.has(name));
  clear.hidden = !set.length;
  byId("toggle-filters").textContent = set.length ? `Filters (${set.length})` : "Filters";
  byId("narrowed").textContent = set
    .map((name) => `${name} ${view.params.getAll(name).join(", ")}`)
    .join("; ");
  const wanted = view.params.get("q") ?? "";
  if (search.value !== wanted) search.value = wanted;
}

/** @param {string} current */
function showLinks(current) {
  const [home, ...topics] = index.boards
    .filter((board) => board.scope === "fleet")
    .map((board) => [board.key, board.title]);
  const pages = [home, ["instances", "Instances"], ...topics];
  const parent = byId("pages");
  if (!parent.children.length)
    fill(
      parent,
      pages.map(([, title]) => element("a", {}, title)),
    );
  pages.forEach(([key], at) => {
    const link = /** @type {HTMLElement} */ (parent.children[at]);
    link.setAttribute("href", addressOf([key]));
    link.setAttribute("aria-current", key === current ? "page" : "false");
    if (key === current) parent.scrollLeft = link.offsetLeft - parent.clientWidth / 2 + link.offsetWidth / 2;
  });
  byId("home").setAttribute("href", addressOf([HOME]));
}

/**
 * @param {HTMLSelectElement} select
 * @param {string[][]} options Each one's value and words.
 * @param {string} value
 * @param {string} words For a value that is none of the options, as an address may have.
 */
function offer(select, options, value, words) {
  const all = options.some(([each]) => each === value) ? options : [...options, [value, words]];
  const isSame =
    all.length === select.length &&
    all.every(([each, text], at) => select.options[at].value === each && select.options[at].text === text);
  if (!isSame)
    fill(
      select,
      all.map(([each, text]) => element("option", { value: each }, text)),
    );
  select.value = value;
}

/** The last days, all days, and each calendar month of the file. */
function periods() {
  const span = index.last - index.first + 1;
  const options = [7, 30, 90]
    .filter((days) => days < span)
    .map((days) => [`${isoDay(index.last - days + 1)}..`, `Last ${days} days`]);
  options.push([`${isoDay(index.first)}..`, `All ${several(span, "day")}`]);
  for (let last = index.last; last >= index.first;) {
    const date = dateOf(last);
    const first = Date.UTC(date.getUTCFullYear(), date.getUTCMonth()) / DAY_MS;
    options.push([
      `${isoDay(Math.max(first, index.first))}..${last < index.last ? isoDay(last) : ""}`,
      monthInWords(first),
    ]);
    last = first - 1;
  }
  return options;
}
