// A page's charts, stacked on one time axis under its events.
import { cardFrame } from "./card.js";
import { chart } from "./chart.js";
import { cursorOn } from "./cursor.js";
import { element } from "./dom.js";
import { emptyNote, leftOutNote } from "./empty.js";
import { eventLanes, happenings } from "./events.js";
import { daysInWords } from "./format.js";
import { rowsIn, rowsLeftOut } from "./narrow.js";
import { isForecast, tracesOf } from "./traces.js";

/**
 * @param {Card[]} cards
 * @param {Parts} parts
 * @param {Part<Row> | undefined} events
 * @param {View} view
 */
export async function timeline(cards, parts, events, view) {
  // The forecast gets a quarter of the width.
  const ahead = view.isPast ? view.last : view.last + Math.ceil((view.last - view.from + 1) / 3);
  const traces = cards.map((card) => tracesOf(card, parts[card.key], view, ahead));
  const hasForecast = traces.flat().some((trace) => isForecast(trace.stroke));
  const to = hasForecast ? ahead : view.last;
  const axis = {
    from: view.from,
    to,
    last: view.last,
    events: happenings(rowsIn(events, view), view).filter((each) => each.day <= to),
  };
  const cursor = cursorOn(axis, view.last);
  const charts = cards.map(async (card, at) => {
    const own = hasForecast ? traces[at] : tracesOf(card, parts[card.key], view, to);
    const isEmpty = !own.some((trace) => trace.stroke === "line");
    if (isEmpty && card.optional) return null;
    return element(
      "section",
      { id: `card-${card.key}`, class: "lane" },
      element(
        "header",
        {},
        element("h3", {}, card.title),
        card.about !== cards[at - 1]?.about && element("p", {}, card.about),
      ),
      isEmpty ? await emptyNote(card, view) : chart(card, own, cursor, heightOf(card, own)),
    );
  });
  const heading = {
    key: "timeline",
    title: "Timeline",
    about: `Point at a day, or use the arrow keys, to read every chart on it.${hasForecast ? " The shaded days are ahead." : ""}`,
  };
  return cardFrame(heading, daysInWords(view.from, view.last), [
    axis.events.length > 0 && eventLanes(cursor),
    await Promise.all(charts),
    leftOutNote(rowsLeftOut(events, view), "event"),
  ]);
}

/**
 * A stack of several series needs room, and a count of one or two a day needs little.
 * @param {Card} card
 * @param {Trace[]} traces
 */
function heightOf(card, traces) {
  if (card.by) return 170;
  const isFew = traces.every(({ points }) =>
    Array.from(points.values()).every((value) => [0, 1, 2].includes(value)),
  );
  return card.display === "bar" && isFew ? 70 : 130;
}
