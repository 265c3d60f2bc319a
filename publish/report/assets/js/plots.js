// Draws with Observable Plot. Colours are CSS variables, so a change of theme needs no redrawing.
import { dateOf, decimal, unitFor } from "./format.js";

/** The same for every plot, so that stacked ones line up. */
export const MARGINS = { marginLeft: 62, marginRight: 10 };

/** @type {Record<string, {label: string, symbol: import("@observablehq/plot").SymbolName, glyph: string}>} */
export const EVENTS = {
  outage: { label: "Outage", symbol: "square", glyph: "■" },
  config: { label: "Config change", symbol: "diamond", glyph: "◆" },
  flip: { label: "Plan flip", symbol: "triangle", glyph: "▲" },
  shift: { label: "Latency shift", symbol: "circle", glyph: "●" },
  mark: { label: "Mark", symbol: "star", glyph: "★" },
  held: { label: "Held day", symbol: "cross", glyph: "✚" },
};
export const LANE_HEIGHT = 15;
// More lines than this would hide the data.
const MOST_EVENT_LINES = 30;
/** @type {Record<string, string | undefined>} */
const DASHES = { forecast: "5 4", limit: "2 3" };

/** @param {string} name */
const paint = (name) => `var(--${name})`;

/** @param {Axis} axis */
function timeScale(axis) {
  return { type: /** @type {const} */ ("utc"), domain: [dateOf(axis.from), dateOf(axis.to + 1)], axis: null };
}

/**
 * @param {Card} card
 * @param {string} kind What the values are.
 * @param {Trace[]} traces
 * @param {Axis} axis
 * @param {number} width
 * @param {number} height
 */
export function valuesPlot(card, kind, traces, axis, width, height) {
  const isMonthly = card.columns[0].kind === "month";
  const isStacked = card.display === "bar";
  const bars = isStacked ? stacked(traces.filter((trace) => trace.stroke === "line")) : [];
  const lines = traces.filter((trace) => !isStacked || trace.stroke !== "line");
  const values = [
    ...bars.map((bar) => bar.top),
    ...lines.flatMap((trace) => Array.from(trace.points.values())),
  ];
  const [lowest, highest] = [Math.min(...values), Math.max(...values)];
  const [size, unit] = unitFor(highest, kind);
  const isNearFull = kind === "uptime" && !isStacked;
  const edges = lines.filter((trace) => trace.stroke === "edge");
  const gap = (isMonthly ? 0.15 : 0.1) * Number(axis.to - axis.from < width / 4);
  const days = Array.from({ length: axis.to - axis.from + 1 }, (_, at) => axis.from + at).filter(
    (day) => !isMonthly || dateOf(day).getUTCDate() === 1,
  );
  const length = isMonthly ? 30 : 1;
  /** @param {number} day */
  const middle = (day) => dateOf(day + length / 2);
  const count = Math.max(Math.min(Math.floor(width / 90), days.length), 1);
  const lined = axis.events.length <= MOST_EVENT_LINES ? axis.events : [];
  const isWhole = kind === "count" && values.every(Number.isInteger);

  return Plot.plot({
    ...MARGINS,
    width,
    height,
    marginTop: 8,
    marginBottom: 22,
    style: { fontSize: "11px", fontFamily: "inherit" },
    x: timeScale(axis),
    y: card.log_scale
      ? { type: "log", nice: true, axis: null, domain: [Math.max(lowest, 1e-3) / size, highest / size] }
      : {
          axis: null,
          nice: 3,
          domain: isNearFull
            ? [Math.min(lowest, 99.9), 100]
            : [Math.min(lowest / size, 0), highest / size || 1],
        },
    marks: [
      axis.to > axis.last + 1 && !isMonthly
        ? Plot.rect([0], {
            x1: () => dateOf(axis.last + 1),
            x2: () => dateOf(axis.to + 1),
            fill: paint("future"),
          })
        : null,
      Plot.gridY({ ticks: 3, stroke: paint("line"), strokeOpacity: 1 }),
      Plot.axisY({
        ticks: 3,
        tickSize: 0,
        label: null,
        filter: (value) =>
          card.log_scale ? Math.abs(Math.log10(value) % 1) < 1e-9 : !isWhole || value % 1 === 0,
        tickFormat: (value) => shortNumber(value) + unit,
      }),
      Plot.axisX({
        ticks: isMonthly
          ? days.filter((_, at) => at % Math.ceil(days.length / count) === 0).map(middle)
          : count,
        tickSize: 3,
        tickFormat: isMonthly ? "%b %Y" : "%-d %b",
        label: null,
      }),
      Plot.rect(bars, {
        x1: (bar) => dateOf(bar.day + gap * length),
        x2: (bar) => dateOf(bar.day + (1 - gap) * length),
        y1: (bar) => bar.bottom / size,
        y2: (bar) => bar.top / size,
        fill: (bar) => paint(bar.color),
      }),
      edges.length === 2
        ? Plot.areaY(days, {
            x: middle,
            y1: (day) => (edges[0].points.get(day) ?? NaN) / size,
            y2: (day) => (edges[1].points.get(day) ?? NaN) / size,
            fill: paint(edges[0].color),
            fillOpacity: 0.18,
          })
        : null,
      ...lines
        .filter((trace) => trace.stroke !== "edge")
        .flatMap(({ points, stroke, color }) => {
          const place = { x: middle, y: (/** @type {number} */ day) => (points.get(day) ?? NaN) / size };
          const lone = days.filter((day) => points.has(day) && !points.has(day - 1) && !points.has(day + 1));
          return [
            Plot.line(days, {
              ...place,
              stroke: paint(color),
              strokeWidth: 1.75,
              strokeDasharray: DASHES[stroke],
            }),
            Plot.dot(lone, { ...place, fill: paint(color), r: 2.5 }),
          ];
        }),
      Plot.ruleX(lined, {
        x: (event) => dateOf(event.day + 0.5),
        stroke: (event) => paint(`event-${event.event}`),
        strokeDasharray: "2 3",
        strokeOpacity: 0.55,
      }),
      // The lanes of events may have scrolled out of view.
      ...Object.entries(EVENTS).map(([name, { symbol }]) =>
        Plot.dot(
          lined.filter((event) => event.event === name),
          {
            x: (event) => dateOf(event.day + 0.5),
            frameAnchor: "top",
            dy: -4,
            symbol,
            fill: paint(`event-${name}`),
            r: 2.6,
          },
        ),
      ),
    ],
  });
}

/** @param {number} value */
function shortNumber(value) {
  const [size, letter] =
    value >= 1e9 ? [1e9, "G"] : value >= 1e6 ? [1e6, "M"] : value >= 1e4 ? [1e3, "k"] : [1, ""];
  return decimal(value / size, 4) + letter;
}

/** @param {Trace[]} traces */
function stacked(traces) {
  /** @type {Map<number, number>} */
  const tops = new Map();
  return traces.flatMap(({ points, color }) =>
    Array.from(points, ([day, value]) => {
      const bottom = tops.get(day) ?? 0;
      tops.set(day, bottom + value);
      return { day, bottom, top: bottom + value, color };
    }),
  );
}

/**
 * A lane for each kind of event.
 * @param {string[]} kinds
 * @param {Axis} axis
 * @param {number} width
 */
export function eventsPlot(kinds, axis, width) {
  return Plot.plot({
    ...MARGINS,
    width,
    height: LANE_HEIGHT * kinds.length,
    marginTop: 0,
    marginBottom: 0,
    x: timeScale(axis),
    y: { type: "point", domain: kinds, axis: null, padding: 0.5 },
    marks: [
      Plot.ruleY(kinds, { stroke: paint("line") }),
      ...kinds.map((kind) =>
        Plot.dot(
          axis.events.filter((event) => event.event === kind),
          {
            x: (event) => dateOf(event.day + 0.5),
            y: () => kind,
            symbol: EVENTS[kind].symbol,
            fill: paint(`event-${kind}`),
            r: 4.2,
          },
        ),
      ),
    ],
  });
}
