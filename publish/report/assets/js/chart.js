// A chart, with a legend that gives each series' value on the cursor's day.
import { plotFrame } from "./cursor.js";
import { element } from "./dom.js";
import { dayInWords, inWords, monthInWords } from "./format.js";
import { EVENTS, valuesPlot } from "./plots.js";
import { isForecast, valueColumns } from "./traces.js";

/**
 * @param {Card} card
 * @param {Trace[]} traces
 * @param {import("./cursor.js").Cursor} cursor
 * @param {number} height
 */
export function chart(card, traces, cursor, height) {
  const { axis } = cursor;
  const { kind } = valueColumns(card)[0];
  const isMonthly = card.columns[0].kind === "month";
  const dayWords = isMonthly ? monthInWords : dayInWords;

  /**
   * @param {Trace} trace
   * @param {number} day
   */
  function valueWords(trace, day) {
    const value = trace.points.get(day);
    return value === undefined ? "–" : inWords(value, kind);
  }

  const when = element("li", { class: "when" });
  const values = traces.map(() => element("b"));
  const legend = element(
    "ul",
    { class: traces.some((trace) => trace.href) ? "legend tall" : "legend" },
    when,
    traces.map((trace, at) =>
      element(
        "li",
        {},
        element("i", { class: trace.stroke, style: `color: var(--${trace.color})` }),
        trace.href
          ? element("a", { href: trace.href, title: trace.label }, element("code", {}, trace.label))
          : element("span", {}, trace.label),
        values[at],
      ),
    ),
  );
  cursor.watch((day) => {
    const isKnown = traces.some(
      (trace) => trace.points.has(day) && (trace.stroke === "line" || isForecast(trace.stroke)),
    );
    const events = new Set(
      axis.events.filter((each) => each.day === day).map((each) => EVENTS[each.event].label),
    );
    when.textContent = [dayWords(day), ...(isKnown ? [] : ["no data"]), ...events].join(" · ");
    traces.forEach((trace, at) => (values[at].textContent = valueWords(trace, day)));
  });
  const frame = plotFrame({
    label: card.title,
    height,
    cursor,
    stops: isMonthly
      ? Array.from(new Set(traces.flatMap((trace) => Array.from(trace.points.keys())))).sort((a, b) => a - b)
      : Array.from({ length: axis.to - axis.from + 1 }, (_, at) => axis.from + at),
    length: isMonthly ? 30 : 1,
    describe: (day) =>
      `${dayWords(day)}: ${traces.map((trace) => `${trace.label} ${valueWords(trace, day)}`).join(", ")}`,
    draw: (width) => valuesPlot(card, kind, traces, axis, width, height),
  });
  return element("div", { class: "chart" }, frame, legend);
}
