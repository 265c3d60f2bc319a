// How each kind of value looks, and where it leads.
import { instanceAddress, queryAddress } from "./address.js";
import { cardsOf, index, instancesById } from "./data.js";
import { breakable, element } from "./dom.js";
import { isShown } from "./narrow.js";

// The statements that an index's finding gives. Each ends where the next sentence starts.
const STATEMENT = /(?<=(?:definition|hide it|drop it): )(.*?[;)])(?= (?:Keep it|If nothing)|$)/s;
const WORDS = [
  "text",
  "label",
  "code",
  "instance",
  "engine",
  "status",
  "query",
  "query_id",
  "finding",
  "day",
  "month",
  "time",
];

/** @param {Column} column */
export function lookOf(column) {
  return WORDS.includes(column.kind) ? column.kind : "figure";
}

/** @param {Column} column */
export function isNote(column) {
  return column.kind === "note" || column.kind === "fleet_note";
}

/**
 * @param {string} words
 * @param {string} tone
 */
export function pill(words, tone) {
  return element("span", { class: `pill ${tone}` }, words);
}

/** @param {unknown} code */
export function toneOf(code) {
  return index.statuses[String(code)]?.[1] ?? "plain";
}

/**
 * @param {Owned} owner
 * @param {string | null} at The card to open its page at.
 * @returns {Child}
 */
export function instanceLink(owner, at = null) {
  const instance = instancesById.get(owner.instance ?? NaN);
  if (!instance) return null;
  return [
    element("a", { class: "name", href: instanceAddress(owner, { at }) }, breakable(instance.instance)),
    " ",
    element("small", {}, instance.engineName),
  ];
}

/**
 * @param {Owned} owner
 * @param {string | null} at
 * @returns {Child}
 */
export function queryLink(owner, at = null) {
  if (owner.query === undefined) return null;
  return element("a", { href: queryAddress(owner, { at }) }, element("code", {}, owner.title));
}

/**
 * The cards that bear on a finding, on its query's page if it has one and otherwise on its instance's.
 * @param {Row} finding
 * @param {View} view
 */
export function evidenceCards(finding, view) {
  const kind = finding.kind ?? "";
  const cards = cardsOf(finding.query === undefined ? "instance" : "query").filter((card) =>
    isShown(card, view),
  );
  return cards.filter(
    (card) => card.evidence_for.includes(kind) || (card.display === "plans" && kind === "plan_regression"),
  );
}

/**
 * @param {Row} finding
 * @param {View} view
 */
export function evidenceAddress(finding, view) {
  const at = evidenceCards(finding, view)[0]?.key;
  const place = { at: at ?? "timeline", finding: at && finding.text.finding_id };
  if (finding.query === undefined) return instanceAddress(finding, place);
  return queryAddress(finding, at || view.page === "query" ? place : {});
}

/**
 * A sentence, with its SQL statements on lines of their own and its commands as code.
 * @param {string} sentence
 * @returns {Child}
 */
function withCommands(sentence) {
  /** @param {string} words */
  const prose = (words) =>
    words
      .split(/`(lakehouse [^`]+)`/)
      .map((part, at) => (at % 2 ? element("code", {}, part) : unbroken(part, /(\d{4}-\d\d-\d\d)/)));
  return sentence
    .split(STATEMENT)
    .map((part, at) => (at % 2 ? element("code", { class: "statement" }, part) : prose(part)));
}

/**
 * Text in which no line ends inside a day or an hour.
 * @param {string} text
 * @param {RegExp} pattern Captures them.
 */
function unbroken(text, pattern) {
  return text.split(pattern).map((part, at) => (at % 2 ? element("time", {}, part) : part));
}

/**
 * @param {Column} column
 * @param {Row} row
 * @param {View} view
 * @param {string | null} opens
 * @returns {Child}
 */
export function cell(column, row, view, opens = null) {
  const text = row.text[column.name];
  if (column.kind === "instance") return instanceLink(row, row.query === undefined ? opens : null);
  if (column.kind === "query") return queryLink(row, opens);
  if (text === undefined) return null;
  if (column.kind === "finding" && row.kind) return element("a", { href: evidenceAddress(row, view) }, text);
  if (column.kind === "status") return pill(text, toneOf(row.value[column.name]));
  if (column.kind === "code" || column.kind === "query_id") return element("code", {}, breakable(text));
  if (column.kind === "time") return unbroken(text, /(^[^,]+,|\d\d:.*)/);
  return column.kind === "text" ? breakable(text) : text;
}

/**
 * The row's sentences. One that may name any instance is not for a view of some.
 * @param {Card} card
 * @param {Row} row
 * @param {View} view
 */
export function notes(card, row, view) {
  const isPlain = (/** @type {Column} */ column) => column.label === "Why" || column.label === "What";
  return card.columns
    .filter(
      (column) =>
        isNote(column) && row.text[column.name] && !(column.kind === "fleet_note" && view.isNarrowed),
    )
    .map((column) =>
      element(
        "p",
        { class: isPlain(column) ? "why" : "aside" },
        !isPlain(column) && element("b", {}, `${column.label}: `),
        withCommands(row.text[column.name] ?? ""),
      ),
    );
}

/**
 * The columns that are worth their room: not the page's own instance or query, nor an id beside a title.
 * @param {Card} card
 * @param {View} view
 */
export function shownColumns(card, view) {
  /** @type {Record<string, boolean | undefined>} */
  const hidden = {
    instance: view.page === "instance" || view.page === "query",
    query: view.page === "query",
    query_id: view.page === "query" || card.columns.some((column) => column.kind === "query"),
  };
  return card.columns.filter((column) => !isNote(column) && !hidden[column.kind]);
}
