// What a reader must know before trusting a page: that the report is old, that days are held, what the dates leave out.
import { addressOf } from "./address.js";
import { index } from "./data.js";
import { element } from "./dom.js";
import { DAY_MS, dayInWords, daysInWords, listed, parseDay, several } from "./format.js";

/** Whole days since the newest published day ended. */
function daysOld() {
  return Math.floor(Date.now() / DAY_MS) - index.newest - 1;
}

/**
 * A title that says "today" only while that is true.
 * @param {string} title
 */
export function dated(title) {
  return daysOld() > 0 ? title.replace(/\btoday\b/, `as of ${dayInWords(index.newest)}`) : title;
}

/**
 * @param {string} look
 * @param {Child[]} words
 */
export function notice(look, ...words) {
  return element("p", { class: `notice ${look}` }, words);
}

/**
 * @param {View} view
 * @returns {Child}
 */
export function notices(view) {
  return [age(view), pastDates(view), missingDates(view), heldDays(view)];
}

/** @param {View} view */
function age(view) {
  if (view.isPast || daysOld() < 1) return null;
  return notice(
    "watch",
    element("b", {}, `This report is ${several(daysOld(), "day")} old.`),
    ` Its data ends on ${dayInWords(index.newest)}, and things may have changed since. For a new one, run `,
    element("code", {}, "lakehouse run"),
    ", then ",
    element("code", {}, "lakehouse report"),
    ".",
  );
}

/** @param {View} view */
function pastDates(view) {
  if (!view.isPast || view.from > view.last) return null;
  return notice(
    "plain",
    element("b", {}, `This is the history of ${daysInWords(view.from, view.last)}.`),
    " The present verdicts and forecasts are left out. ",
    index.last < index.newest
      ? ["For them, write a report without ", element("code", {}, "--to"), "."]
      : element("a", { href: addressOf(null, { from: null, to: null }) }, "Back to the present"),
  );
}

/** @param {View} view */
function missingDates(view) {
  const bad = ["from", "to"].filter(
    (name) => view.params.has(name) && parseDay(view.params.get(name)) === null,
  );
  if (bad.length)
    return notice("watch", `The address's "${bad[0]}" is not a day such as 2026-11-30, and is ignored.`);
  const isEarlier =
    (parseDay(view.params.get("from")) ?? Infinity) < index.first && index.oldest < index.first;
  const isLater = Number.isFinite(view.to) && view.to > index.last && index.last < index.newest;
  if (!isEarlier && !isLater) return null;
  return notice(
    "watch",
    `This file holds only ${daysInWords(index.first, index.last)}. For other days, run `,
    element("code", {}, "lakehouse report --from DAY --to DAY"),
    ".",
  );
}

/** @param {View} view */
function heldDays(view) {
  const held = index.held.filter((day) => day >= view.from && day <= view.to);
  if (!held.length) return null;
  return notice(
    "watch",
    element(
      "b",
      {},
      `${several(held.length, "day is", "days are")} held: ${listed(held.map(dayInWords), 4)}.`,
    ),
    ` ${held.length > 1 ? "Their" : "Its"} data cannot be trusted yet, so it is kept out of these numbers. `,
    element("a", { href: addressOf(["pipeline"], { at: "held_days" }) }, "See why, and what to do"),
  );
}
