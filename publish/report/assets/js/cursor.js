// The day that some charts are read at. A pointer or the arrow keys move it, on all of them at once.
import { element, fill } from "./dom.js";
import { MARGINS } from "./plots.js";
import { whenPrinting } from "./printing.js";

const PAPER_WIDTH = 700;

/** @typedef {ReturnType<typeof cursorOn>} Cursor */

/**
 * @param {Axis} axis
 * @param {number} day Where it rests at first.
 */
export function cursorOn(axis, day) {
  /** @type {((day: number) => void)[]} */
  const listeners = [];
  return {
    axis,
    day: () => day,
    /** @param {(day: number) => void} listener Called at once too. */
    watch(listener) {
      listeners.push(listener);
      listener(day);
    },
    /** @param {number} to */
    move(to) {
      if (to === day) return;
      day = to;
      listeners.forEach((listener) => listener(day));
    },
  };
}

/**
 * A frame that draws a plot at its own width, shows the cursor, and lets it be moved.
 * @param {object} plot
 * @param {string} plot.label
 * @param {number} plot.height
 * @param {Cursor} plot.cursor
 * @param {number[]} plot.stops The days that the cursor can rest on, in order.
 * @param {number} [plot.length] Of a stop, in days.
 * @param {(day: number) => string} plot.describe For a screen reader.
 * @param {(width: number) => Element} plot.draw
 */
export function plotFrame({ label, height, cursor, stops, length = 1, describe, draw }) {
  const { from, to } = cursor.axis;
  const line = element("i");
  const track = element(
    "div",
    { class: "track", style: `inset: 0 ${MARGINS.marginRight}px 0 ${MARGINS.marginLeft}px` },
    line,
  );
  const frame = element("div", {
    class: "plot",
    style: `--height: ${height}px`,
    tabindex: 0,
    role: "slider",
    "aria-label": `${label}. The arrow keys choose the day.`,
    "aria-valuemin": from,
    "aria-valuemax": to,
  });
  let drawnWidth = 0;

  /** @param {number} width */
  function drawAt(width) {
    if (!width || width === drawnWidth) return;
    drawnWidth = width;
    const drawn = draw(width);
    drawn.setAttribute("aria-hidden", "true");
    fill(frame, drawn, track);
  }

  /** @param {PointerEvent} event */
  function point(event) {
    const box = track.getBoundingClientRect();
    const day = from + ((event.clientX - box.left) / box.width) * (to + 1 - from) - length / 2;
    cursor.move(stops.reduce((best, stop) => (Math.abs(stop - day) < Math.abs(best - day) ? stop : best)));
  }

  new ResizeObserver(() => drawAt(frame.clientWidth)).observe(frame);
  whenPrinting((isPrinting) => drawAt(isPrinting ? PAPER_WIDTH : frame.clientWidth));
  frame.addEventListener("pointermove", point);
  frame.addEventListener("pointerdown", point);
  frame.addEventListener("keydown", (event) => {
    const [earlier, later] = [
      stops.filter((day) => day < cursor.day()),
      stops.filter((day) => day > cursor.day()),
    ];
    /** @type {Record<string, number | undefined>} */
    const moves = {
      ArrowLeft: earlier.at(-1),
      ArrowRight: later[0],
      PageUp: earlier.at(-7) ?? earlier[0],
      PageDown: later[6] ?? later.at(-1),
      Home: stops[0],
      End: stops.at(-1),
    };
    // With Alt, the arrows are the browser's Back and Forward.
    if (!(event.key in moves) || event.altKey || event.metaKey) return;
    event.preventDefault();
    cursor.move(moves[event.key] ?? cursor.day());
  });
  cursor.watch((day) => {
    line.style.left = `${(100 * (day + length / 2 - from)) / (to + 1 - from)}%`;
    frame.setAttribute("aria-valuenow", String(day));
    frame.setAttribute("aria-valuetext", describe(day));
  });
  return frame;
}
