// What an empty card says: what was looked at, and what could not be.
import { block, index } from "./data.js";
import { element } from "./dom.js";
import { dayInWords, listed, several } from "./format.js";
import { overlaps, partlyChosen } from "./narrow.js";

const DAYS_FOR_TRENDS = 14;

/**
 * @param {Card} card
 * @param {View} view
 */
export async function emptyNote(card, view) {
  /** @type {Observed} */
  const observed = await block("observed");
  const isOfFindings = card.dates.length > 0 && card.columns.some((column) => column.kind === "finding");
  if (isOfFindings && view.last < index.findingsSince)
    return element("p", { class: "empty" }, "Findings were not yet recorded on these days.");
  const since =
    isOfFindings &&
    view.from < index.findingsSince &&
    element(
      "p",
      { class: "unobserved" },
      `Findings are recorded only since ${dayInWords(index.findingsSince)}.`,
    );
  const judged = observed.judged[card.key];
  const isDated = card.dates.length > 0 && card.rests_on.length > 0;
  const span = isDated ? view.last - view.from + 1 : 1;
  const reasons = (!view.isPast && observed.why[card.key]) || {};
  /** @type {Map<string, string[]>} The instances' names, by how much was not observed and why. */
  const blind = new Map();
  let [looked, whole] = [0, 0];
  for (const instance of view.instances) {
    const isUnjudged = judged && !judged[instance.id]?.some((run) => overlaps(run, view));
    const [reason, isPartial] = isUnjudged
      ? [card.unjudged, false]
      : (reasons[instance.id] ?? [shortHistory(observed, card, instance), true]);
    const days = isDated && !isUnjudged ? daysObserved(observed, card, instance, view) : Number(isPartial);
    if (days) looked++;
    if (days === span && !reason) {
      whole++;
      continue;
    }
    const missing = view.instances.length === 1 ? `${span - days} of these ${span}` : "some of these";
    const extent = !days
      ? "Not observed"
      : days < span
        ? `Not observed on ${missing} days`
        : "Partly observed";
    const key = JSON.stringify([extent, reason ?? (days ? "" : "no such data on these days")]);
    blind.set(key, [...(blind.get(key) ?? []), instance.instance]);
  }
  const caveats = Array.from(blind)
    .sort(([a], [b]) => (a < b ? 1 : -1))
    .map(([key, names]) => {
      const [extent, why] = JSON.parse(key);
      return element(
        "p",
        { class: "unobserved" },
        element("b", {}, extent),
        `: ${listed(names)}${why && ` (${why})`}.`,
      );
    });
  const lookedAt = card.rests_on.length || blind.size ? ` Looked at ${several(looked, "instance")}.` : "";
  // An all-clear comes first only if it holds for some instance without reserve.
  const qualified = `As far as observed: ${card.empty.replace(/^[A-Z](?![A-Z])/, (letter) => letter.toLowerCase())}`;
  const said = whole
    ? [element("p", {}, card.empty, lookedAt), caveats]
    : [caveats, looked > 0 && element("p", {}, qualified)];
  return element("div", { class: "empty" }, said, since);
}

/**
 * What a card that adds up whole engines or teams does about filters that choose a part of one.
 * @param {Card} card
 * @param {View} view
 */
export function groupNote(card, view) {
  const has = (/** @type {string} */ name) => card.columns.some((column) => column.name === name);
  if (has("instance_name")) return null;
  const engines = has("engine") ? partlyChosen("engine", view) : new Set();
  const teams = has("team") ? Array.from(partlyChosen("team", view), (team) => team || "No team") : [];
  const names = new Set(
    view.instances.filter((each) => engines.has(each.engine)).map((each) => each.engineName),
  );
  const words = teams.length
    ? `Left out, since the filters choose only some of their instances: ${listed(teams)}. Choose by team to see them.`
    : names.size > 0 &&
      `These figures are of the whole fleet's ${listed([...names])}, and not only of the chosen instances.`;
  return words ? element("p", { class: "left-out" }, words) : null;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function leftOutNote(count, noun) {
  if (!count) return null;
  return element(
    "p",
    { class: "left-out" },
    `To stay small, this file leaves out up to ${several(count, `more ${noun}`)}. For them, write a narrower one: `,
    element("code", {}, "lakehouse report --instance NAME --from DAY --to DAY"),
  );
}

/**
 * A new instance has few findings, since most verdicts wait for a history.
 * @param {Observed} observed
 * @param {Card} card
 * @param {Instance} instance
 */
function shortHistory(observed, card, instance) {
  if (card.display !== "list") return null;
  const first = Math.min(
    ...card.rests_on.map((table) => observed.days[table]?.[instance.id]?.[0][0] ?? Infinity),
  );
  const days = index.newest - first + 1;
  const isStartKnown = first > index.first || index.first === index.oldest;
  return isStartKnown && days > 0 && days < DAYS_FOR_TRENDS
    ? `only ${several(days, "day")} of history, too little for most verdicts`
    : null;
}

/**
 * The view's days on which the instance sent the data that the card rests on. Of several kinds, the best.
 * @param {Observed} observed
 * @param {Card} card
 * @param {Instance} instance
 * @param {View} view
 */
function daysObserved(observed, card, instance, view) {
  const counts = card.rests_on.map((table) =>
    (observed.days[table]?.[instance.id] ?? []).reduce(
      (sum, [first, last]) => sum + Math.max(Math.min(last, view.last) - Math.max(first, view.from) + 1, 0),
      0,
    ),
  );
  return Math.max(...counts);
}
