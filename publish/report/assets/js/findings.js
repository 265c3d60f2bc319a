// The work list: each finding as a short paragraph that leads to its evidence.
import { cell, evidenceAddress, instanceLink, notes, pill, shownColumns, toneOf } from "./cells.js";
import { breakable, element, leadsTo } from "./dom.js";
import { several } from "./format.js";
import { recall, remember } from "./memory.js";
import { whenPrinting } from "./printing.js";
import { showMore } from "./show-more.js";

const PLACED = ["severity", "instance_name", "topic", "concerns", "evidence", "state", "finding_id"];

/** @param {Row} row */
export function isAcknowledged(row) {
  return row.value.state === "acknowledged";
}

/**
 * @param {Card} card
 * @param {Row[]} rows
 * @param {View} view
 * @returns {Child}
 */
export function findingList(card, rows, view) {
  /**
   * @param {string} key
   * @param {Row[]} some
   */
  function list(key, some) {
    const parent = element("ol", { class: "findings" });
    return [parent, showMore(key, some, card.rows, (row) => finding(card, row, view), parent).footer];
  }

  const known = rows.filter(isAcknowledged);
  const open = list(
    card.key,
    rows.filter((row) => !isAcknowledged(row)),
  );
  if (!known.length) return open;
  const key = `${card.key} acknowledged`;
  const summary = element("summary", {}, several(known.length, "acknowledged finding"));
  const folded = element(
    "details",
    { open: recall(key) ?? known.length === rows.length },
    summary,
    list(key, known),
  );
  let wasOpen = folded.open;
  summary.addEventListener("click", () => remember(key, (wasOpen = !folded.open)));
  whenPrinting((isPrinting) => (folded.open = isPrinting || wasOpen));
  return [open, folded];
}

/**
 * @param {Card} card
 * @param {Row} row
 * @param {View} view
 */
export function finding(card, row, view) {
  const { text, value } = row;
  const columns = shownColumns(card, view);
  const concerns = view.page === "query" ? null : (row.title ?? text.concerns);
  const link = element(
    "a",
    { class: "subject", href: evidenceAddress(row, view) },
    element("b", {}, text.topic ?? "Evidence"),
    concerns && [" ", element("code", {}, row.title ?? breakable(concerns))],
  );
  const details = columns
    .filter((column) => !PLACED.includes(column.name) && column.kind !== "query" && text[column.name])
    .map((column) => element("span", {}, `${column.label} `, cell(column, row, view)));
  const made = element(
    "li",
    { "data-finding": text.finding_id },
    element(
      "div",
      { class: "who" },
      text.severity && pill(text.severity, toneOf(value.severity)),
      columns.some((column) => column.kind === "instance") && element("span", {}, instanceLink(row)),
    ),
    element(
      "div",
      { class: "what" },
      element("p", { class: "headline" }, link, element("strong", {}, text.evidence)),
      notes(card, row, view),
      element(
        "p",
        { class: "details" },
        text.state && element("span", { class: `state ${toneOf(value.state)}` }, text.state),
        details,
        text.finding_id && element("span", {}, "Id ", element("code", {}, text.finding_id)),
      ),
    ),
  );
  leadsTo(made, link);
  return made;
}
