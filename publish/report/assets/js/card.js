// A card: its heading, and its rows or series in the form that its definition asks for.
import { cell, lookOf, notes, pill, shownColumns, toneOf } from "./cells.js";
import { chart } from "./chart.js";
import { cursorOn } from "./cursor.js";
import { block, index, instancesById } from "./data.js";
import { element } from "./dom.js";
import { emptyNote, groupNote, leftOutNote } from "./empty.js";
import { eventLanes, happenings } from "./events.js";
import { findingList, isAcknowledged } from "./findings.js";
import { dayInWords, daysInWords, decimal } from "./format.js";
import { overlaps, rowsIn, rowsLeftOut } from "./narrow.js";
import { dated } from "./notices.js";
import { planFlips } from "./plans.js";
import { table } from "./table.js";
import { firstDay, tracesOf } from "./traces.js";

const TONES = ["bad", "watch", "good", "plain"];

/** @param {Card} card */
export function isChart(card) {
  return card.display === "line" || card.display === "bar";
}

/**
 * @param {{key: string, title: string, about: string, half_width?: boolean}} card
 * @param {string} period The days that it speaks of.
 * @param {Child} body
 * @param {Child} corner What stands at the top right.
 */
export function cardFrame(card, period, body, corner = null) {
  return element(
    "article",
    { id: `card-${card.key}`, class: card.half_width ? "card half" : "card" },
    element(
      "header",
      {},
      element("div", {}, element("h2", {}, dated(card.title)), element("span", { class: "period" }, period)),
      element("p", {}, card.about),
      corner,
    ),
    body,
  );
}

/**
 * @param {Card} card
 * @param {Part<any> | undefined} part
 * @param {View} view
 * @returns {Promise<HTMLElement | null>} Null for an optional card that has nothing to show.
 */
export async function drawCard(card, part, view) {
  const period = card.dates.length ? daysInWords(view.from, view.last) : `As of ${dayInWords(index.newest)}`;
  const rows = isChart(card) ? [] : rowsIn(part, view);
  const body = isChart(card)
    ? await loneChart(card, part, view)
    : rows.length > 0 && rowsBody(card, rows, view);
  const leftOut = rowsLeftOut(part, view);
  const groups = groupNote(card, view);
  if (!body && !leftOut && !groups)
    return card.optional ? null : cardFrame(card, period, await emptyNote(card, view));
  return cardFrame(card, period, [groups, body, leftOutNote(leftOut, "row")], tally(card, rows));
}

/**
 * @param {Card} card
 * @param {Row[]} rows
 * @param {View} view
 * @returns {Child}
 */
function rowsBody(card, rows, view) {
  if (card.display === "list") return findingList(card, rows, view);
  if (card.display === "plans") return planFlips(card, rows);
  if (card.display === "facts") return rows.map((row) => facts(card, row, view));
  const isLookedUp = (/** @type {Column} */ column) => column.kind === "instance" || column.kind === "query";
  const filled = shownColumns(card, view).filter((column) =>
    rows.some((row) => (isLookedUp(column) ? orderOf(column, row) : row.text[column.name])),
  );
  const columns = filled.map((column) => ({
    label: column.label,
    look: lookOf(column),
    cell: (/** @type {Row} */ row) => cell(column, row, view, card.opens),
    order: (/** @type {Row} */ row) => orderOf(column, row),
  }));
  return table(card.key, rows, columns, { rows: card.rows, notes: (row) => notes(card, row, view) });
}

/**
 * @param {Column} column
 * @param {Row} row
 */
function orderOf(column, row) {
  const value = row.value[column.name];
  if (column.kind === "instance") return instancesById.get(row.instance ?? NaN)?.instance;
  if (column.kind === "query") return row.title;
  if (column.kind === "status" && value) return `${TONES.indexOf(toneOf(value))} ${value}`;
  return value ?? row.text[column.name];
}

/**
 * @param {Card} card
 * @param {Row} row
 * @param {View} view
 */
function facts(card, row, view) {
  const known = shownColumns(card, view).filter((column) => row.text[column.name]);
  const tiles = known.map((column) =>
    element("div", {}, element("dt", {}, column.label), element("dd", {}, cell(column, row, view))),
  );
  return [element("dl", { class: "facts" }, tiles), notes(card, row, view)];
}

/**
 * How many rows have each status, if the card leads with one.
 * @param {Card} card
 * @param {Row[]} rows
 */
function tally(card, rows) {
  const [{ name, kind }] = card.columns;
  if (kind !== "status" || rows.length < 4) return null;
  /** @type {Map<unknown, Row[]>} */
  const groups = new Map();
  for (const row of rows.filter((each) => each.text[name] && !isAcknowledged(each))) {
    groups
      .set(row.value[name], groups.get(row.value[name]) ?? [])
      .get(row.value[name])
      ?.push(row);
  }
  const pills = Array.from(groups)
    .sort(([a], [b]) => TONES.indexOf(toneOf(a)) - TONES.indexOf(toneOf(b)))
    .map(([code, some]) => pill(`${decimal(some.length)} ${some[0].text[name]}`, toneOf(code)));
  return element("p", { class: "tally" }, pills);
}

/**
 * A chart with an axis of its own, and the marks of the chosen instances.
 * @param {Card} card
 * @param {Part<Series> | undefined} part
 * @param {View} view
 */
async function loneChart(card, part, view) {
  const traces = tracesOf(card, part, view, view.to);
  if (!traces.length) return null;
  const latest = Math.max(...traces.map((trace) => Math.max(...trace.points.keys())));
  const isMonthly = card.columns[0].kind === "month";
  const to = isMonthly ? latest + 29 : Math.max(latest, view.last);
  /** @type {Mark[]} */
  const all = card.half_width || isMonthly ? [] : (await block("marks")).items;
  const own = all.filter(
    (mark) => overlaps(mark.days, view) && mark.instances.some((id) => view.ids.has(id)),
  );
  const marks = card.half_width || isMonthly ? [] : happenings(own, view);
  const axis = { from: firstDay(card, view), to, last: to, events: marks.filter((mark) => mark.day <= to) };
  const cursor = cursorOn(axis, latest);
  return [axis.events.length > 0 && eventLanes(cursor), chart(card, traces, cursor, 180)];
}
