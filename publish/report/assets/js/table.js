// A table that sorts by any column. On a phone, each row becomes a block of labelled values.
import { button, element, leadsTo } from "./dom.js";
import { recall, remember } from "./memory.js";
import { showMore } from "./show-more.js";

/**
 * @template Item
 * @param {string} key
 * @param {Item[]} given
 * @param {TableColumn<Item>[]} columns
 * @param {{rows: number, notes?: (item: Item) => HTMLElement[]}} options
 * @returns {Child}
 */
export function table(key, given, columns, { rows, notes }) {
  const items = [...given];
  const headings = columns.map((column, at) =>
    element(
      "th",
      { scope: "col", class: column.look },
      column.order && items.length > 1 ? button(column.label, () => turn(at)) : column.label,
    ),
  );
  const whole = element("table", {}, element("thead", {}, element("tr", {}, headings)));

  /** @param {Item} item */
  function record(item) {
    const cells = columns.map((column) =>
      element("td", { class: column.look, "data-label": column.label }, column.cell(item)),
    );
    const sentences = notes?.(item) ?? [];
    const body = element(
      "tbody",
      {},
      element("tr", {}, cells),
      sentences.length > 0 &&
        element("tr", { class: "notes" }, element("td", { colspan: cells.length }, sentences)),
    );
    leadsTo(
      body,
      body.querySelector("td.finding a") ?? body.querySelector("td.query a") ?? body.querySelector("a"),
    );
    return body;
  }

  /**
   * Unknown values go last either way.
   * @param {number} at
   * @param {boolean} isDescending
   */
  function sort(at, isDescending) {
    const order = columns[at]?.order ?? (() => null);
    items.sort((one, other) => {
      const [a, b] = [order(one) ?? null, order(other) ?? null];
      if (a === null || b === null) return Number(a === null) - Number(b === null);
      const difference =
        typeof a === "number" ? a - Number(b) : a.localeCompare(String(b), "en", { numeric: true });
      return isDescending ? -difference : difference;
    });
    headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    headings[at]?.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
  }

  /** @param {number} at */
  function turn(at) {
    const present = headings[at].getAttribute("aria-sort");
    const isDescending = present ? present === "ascending" : columns[at].look === "figure";
    remember(`sorted ${key}`, [at, isDescending]);
    sort(at, isDescending);
    list.redraw();
  }

  const sorted = recall(`sorted ${key}`);
  if (sorted) sort(sorted[0], sorted[1]);
  const list = showMore(key, items, rows, record, whole);
  return [element("div", { class: "scroller" }, whole), list.footer];
}
