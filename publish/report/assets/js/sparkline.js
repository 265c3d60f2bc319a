// A small plot of a query's time by day, for a table's cell.

/**
 * @param {Map<number, number>} points
 * @param {View} view
 */
export function sparkline(points, view) {
  const days = Array.from({ length: view.last - view.from + 1 }, (_, at) => view.from + at);
  const place = { x: (/** @type {number} */ day) => day, y: (/** @type {number} */ day) => points.get(day) };
  const drawn = Plot.plot({
    width: 120,
    height: 26,
    margin: 1,
    axis: null,
    y: { zero: true },
    marks: [
      Plot.areaY(days, { ...place, fill: "var(--series-1)", fillOpacity: 0.2 }),
      Plot.line(days, { ...place, stroke: "var(--series-1)", strokeWidth: 1.2 }),
    ],
  });
  drawn.setAttribute("aria-hidden", "true");
  return drawn;
}
