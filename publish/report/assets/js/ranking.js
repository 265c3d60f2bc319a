// An instance's heaviest queries on the chosen days, added up from their pages' daily values.
import { cardFrame } from "./card.js";
import { instanceLink, queryLink } from "./cells.js";
import { block, cardsOf, queries, queryBlockName } from "./data.js";
import { element } from "./dom.js";
import { emptyNote } from "./empty.js";
import { daysInWords, inWords, several } from "./format.js";
import { sparkline } from "./sparkline.js";
import { table } from "./table.js";
import { combined, total } from "./traces.js";

/** The chart of an instance's database time. The file has only its total, which `splitByQuery` splits. */
export const TIME_CARD = cardsOf("instance").find((card) =>
  card.columns.some((column) => column.name === card.by && column.kind === "query"),
);
const NAMED_IN_CHART = 5;
const MOST_RANKED = 50;

/** @typedef {Awaited<ReturnType<typeof loadOf>>} Load */

/**
 * A query's figures on the view's days. Each is null if no day has it.
 * @param {Query} query
 * @param {View} view
 */
export async function loadOf(query, view) {
  /** @type {Parts[]} */
  const [own, instance] = await Promise.all([
    block(queryBlockName(query)),
    block(`instance/${query.instance}`),
  ]);
  /** @param {Part<Series> | undefined} part */
  const daily = (part) => ({ points: combined(part?.items ?? [], view.from, view.last) });
  const [time, calls, latency] = [daily(own.query_time), daily(own.query_calls), daily(own.query_latency)];
  const all = total(daily(instance[TIME_CARD?.key ?? ""]));
  let [timed, timedCalls] = [0, 0];
  for (const [day, mean] of latency.points) {
    timed += mean * (calls.points.get(day) ?? 0);
    timedCalls += calls.points.get(day) ?? 0;
  }
  return {
    query,
    daily: time.points,
    time: time.points.size ? total(time) : null,
    calls: calls.points.size ? total(calls) : null,
    mean: timedCalls ? timed / timedCalls : null,
    share: time.points.size && all ? Math.min((100 * total(time)) / all, 100) : null,
  };
}

/** @type {[label: string, figure: "time" | "share" | "calls" | "mean", kind: string][]} */
export const FIGURES = [
  ["Database time", "time", "duration"],
  ["Share of instance", "share", "percent"],
  ["Calls", "calls", "count"],
  ["Mean latency", "mean", "latency"],
];

/**
 * The heaviest queries of the view's instances on its days, the heaviest first.
 * @param {View} view
 * @param {number} most
 */
async function loadsIn(view, most) {
  const waiting = (await queries())
    .filter((query) => view.ids.has(query.instance))
    .sort((a, b) => (b.total_ms ?? 0) - (a.total_ms ?? 0));
  /** @type {Load[]} */
  let loads = [];
  // No query took longer on some days than on all, so the light ones need not be unpacked.
  while (waiting.length && (loads[most - 1]?.time ?? -1) < (waiting[0].total_ms ?? 0)) {
    const more = await Promise.all(waiting.splice(0, most).map((query) => loadOf(query, view)));
    loads = [...loads, ...more.filter((load) => load.time !== null || load.calls !== null)]
      .sort((a, b) => (b.time ?? 0) - (a.time ?? 0))
      .slice(0, most);
  }
  return loads;
}

/**
 * An instance's total time as a series for each of its heaviest queries, and one for the rest.
 * @param {Part<Series> | undefined} part
 * @param {View} view
 * @returns {Promise<Part<Series> | undefined>}
 */
export async function splitByQuery(part, view) {
  const whole = part?.items[0];
  if (!whole) return part;
  const heaviest = await loadsIn(view, NAMED_IN_CHART);
  const named = heaviest.map(({ query, daily }) => ({
    ...whole,
    query: query.query,
    title: query.title,
    values: whole.values.map((_, at) => daily.get(whole.first + at) ?? null),
  }));
  const rest = whole.values.map((value, at) => {
    const left = (value ?? 0) - named.reduce((sum, series) => sum + (series.values[at] ?? 0), 0);
    // The values have four digits, so a smaller difference is their rounding.
    return value === null ? null : left > value / 1000 ? left : 0;
  });
  return { cut: {}, items: [...named, { ...whole, values: rest }] };
}

/**
 * @param {Card} card
 * @param {View} view
 */
export async function ranking(card, view) {
  const loads = await loadsIn(view, MOST_RANKED);
  const period = daysInWords(view.from, view.last);
  if (!loads.length) return cardFrame(card, period, await emptyNote(card, view));
  /** @type {TableColumn<Load>} */
  const owner = { label: "Instance", look: "instance", cell: (load) => instanceLink(load.query) };
  /** @type {TableColumn<Load>[]} */
  const columns = [
    {
      label: "Query",
      look: "query",
      cell: (load) => queryLink(load.query),
      order: (load) => load.query.title,
    },
    ...(view.page === "instance" ? [] : [owner]),
    { label: "Time by day", look: "spark", cell: (load) => sparkline(load.daily, view) },
    ...FIGURES.map(([label, figure, kind]) => ({
      label,
      look: "figure",
      cell: (/** @type {Load} */ load) => load[figure] !== null && inWords(load[figure], kind),
      order: (/** @type {Load} */ load) => load[figure],
    })),
  ];
  const share = loads.reduce((sum, load) => sum + (load.share ?? 0), 0);
  const rest = element(
    "p",
    { class: "left-out" },
    `These are the ${several(loads.length, "heaviest query", "heaviest queries")} in this file`,
    view.ids.size === 1 && `, with ${inWords(share, "percent")} of the database time`,
    ". For the others, run ",
    element("code", {}, "lakehouse queries --instance NAME"),
    ".",
  );
  const isWhole = share > 99.9 * view.ids.size;
  return cardFrame(card, period, [table(card.key, loads, columns, { rows: card.rows }), !isWhole && rest]);
}
