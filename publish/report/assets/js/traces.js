// Turns a chart card's series into what is drawn: cut to the dates, and combined over the chosen instances.
import { queryAddress } from "./address.js";
import { dateOf } from "./format.js";
import { ownedBy } from "./narrow.js";

const COLORS = 8;
const REST = "Other";
/** @type {Record<string, string | undefined>} */
const FIXED_COLORS = { forecast: "series-1", edge: "series-1", limit: "limit" };

/** @param {Card} card */
export function valueColumns(card) {
  return card.columns.slice(1).filter((column) => column.name !== card.by);
}

/** @param {string} stroke */
export function isForecast(stroke) {
  return stroke === "forecast" || stroke === "edge";
}

/**
 * The first day of the card's axis. A month counts from its first day.
 * @param {Card} card
 * @param {View} view
 */
export function firstDay(card, view) {
  return card.columns[0].kind === "month" ? view.from - dateOf(view.from).getUTCDate() + 1 : view.from;
}

/**
 * @param {Card} card
 * @param {Part<Series> | undefined} part
 * @param {View} view
 * @param {number} to The last day wanted.
 * @returns {Trace[]}
 */
export function tracesOf(card, part, view, to) {
  /** @type {Map<string, Series[]>} */
  const groups = new Map();
  for (const series of ownedBy(part, view)) {
    const key = card.by ? `${series.query ?? series.label}` : series.column;
    groups
      .set(key, groups.get(key) ?? [])
      .get(key)
      ?.push(series);
  }
  const columns = valueColumns(card);
  const traces = Array.from(groups.values(), (group) => {
    const [series] = group;
    const at = columns.findIndex((column) => column.name === series.column);
    const { stroke, label } = columns[at];
    const color =
      FIXED_COLORS[stroke] ?? (/fail/.test(series.column) ? "limit" : `series-${(at % COLORS) + 1}`);
    return {
      label: card.by ? (series.title ?? series.label ?? REST) : label,
      href: card.by && series.query !== undefined ? queryAddress(series) : null,
      stroke,
      color,
      points: combined(group, firstDay(card, view), to),
    };
  }).filter((trace) => trace.points.size && !(view.isPast && isForecast(trace.stroke)));
  if (!card.by) return traces.sort((a, b) => placeOf(a, columns) - placeOf(b, columns));
  return traces
    .sort((a, b) => Number(a.label === REST) - Number(b.label === REST) || total(b) - total(a))
    .map((trace, at) => ({ ...trace, color: trace.label === REST ? "rest" : `series-${(at % COLORS) + 1}` }));
}

/**
 * @param {Trace} trace
 * @param {Column[]} columns
 */
function placeOf(trace, columns) {
  return columns.findIndex((column) => column.label === trace.label);
}

/** @param {{points: Map<number, number>}} trace */
export function total(trace) {
  return Array.from(trace.points.values()).reduce((sum, value) => sum + value, 0);
}

/**
 * The sum by day or, if the series have weights, the weighted mean. A day that none of them knows has no point.
 * @param {Series[]} group
 * @param {number} from
 * @param {number} to
 */
export function combined(group, from, to) {
  /** @type {Map<number, number>} */
  const sums = new Map();
  /** @type {Map<number, number>} */
  const weights = new Map();
  for (const series of group) {
    const end = Math.min(series.values.length - 1, to - series.first);
    for (let at = Math.max(from - series.first, 0); at <= end; at++) {
      const [day, value, weight] = [series.first + at, series.values[at], series.weights?.[at] ?? 1];
      if (value === null) continue;
      sums.set(day, (sums.get(day) ?? 0) + value * weight);
      if (series.weights) weights.set(day, (weights.get(day) ?? 0) + weight);
    }
  }
  for (const [day, weight] of weights) sums.set(day, (sums.get(day) ?? 0) / weight);
  return sums;
}
