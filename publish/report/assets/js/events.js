// What happened on a time axis: config changes, flips, outages, marks and held days.
import { plotFrame } from "./cursor.js";
import { index } from "./data.js";
import { element, fill } from "./dom.js";
import { dayInWords, decimal } from "./format.js";
import { EVENTS, LANE_HEIGHT, eventsPlot } from "./plots.js";

/**
 * The rows of an events card as they are drawn, each once, and the held days.
 * @param {Row[]} rows
 * @param {View} view
 * @returns {Happening[]}
 */
export function happenings(rows, view) {
  const found = rows.map(({ text, value, days }) => ({
    day: Math.max(days?.[0] ?? view.from, view.from),
    event: String(value.event) in EVENTS ? String(value.event) : "mark",
    when: text.at ?? "",
    what: text.what ?? "",
  }));
  const held = index.held
    .filter((day) => day >= view.from && day <= view.last)
    .map((day) => ({ day, event: "held", when: dayInWords(day), what: "The day is held." }));
  return Array.from(new Map([...found, ...held].map((each) => [JSON.stringify(each), each])).values());
}

/** @param {string} kind */
function symbol(kind) {
  return element(
    "span",
    { style: `color: var(--event-${kind})`, "aria-hidden": "true" },
    `${EVENTS[kind].glyph} `,
  );
}

/**
 * The lanes of events, with those nearest to the cursor in words.
 * @param {import("./cursor.js").Cursor} cursor
 */
export function eventLanes(cursor) {
  const { axis } = cursor;
  const kinds = Object.keys(EVENTS).filter((kind) => axis.events.some((event) => event.event === kind));
  const stops = Array.from(new Set(axis.events.map((event) => event.day))).sort((a, b) => a - b);
  /** @param {number} day */
  const upTo = (day) => {
    const latest = stops.findLast((stop) => stop <= day);
    return axis.events.filter((event) => event.day === latest);
  };
  const words = element("p", { class: "happened" });
  cursor.watch((day) =>
    fill(
      words,
      upTo(day).map((event) =>
        element("span", {}, symbol(event.event), element("b", {}, event.when), ` ${event.what} `),
      ),
    ),
  );
  const frame = plotFrame({
    label: "Events",
    height: LANE_HEIGHT * kinds.length,
    cursor,
    stops,
    describe: (day) =>
      upTo(day)
        .map((event) => `${event.when}: ${event.what}`)
        .join(" ") || dayInWords(day),
    draw: (width) => eventsPlot(kinds, axis, width),
  });
  const legend = kinds.map((kind) =>
    element(
      "li",
      {},
      symbol(kind),
      element("span", {}, EVENTS[kind].label),
      element("b", {}, decimal(axis.events.filter((event) => event.event === kind).length)),
    ),
  );
  return element(
    "div",
    { class: "chart lanes" },
    element("div", {}, frame, words),
    element("ul", { class: "legend" }, legend),
  );
}
