"use strict";
// Draws one subject of a chart card with Chart.js. The x axis counts days since 1970.

const COLOURS = ["#2563c9", "#d1600f", "#8549ba", "#0f8b6c", "#b8336a"];
const DAY_MS = 86400000;

Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.color = "#566072";
Chart.defaults.borderColor = "#e6e9ef";
Chart.defaults.animation = false;

const dateOf = (day) => new Date(day * DAY_MS);
const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const monthOf = (day) => `${MONTHS[dateOf(day).getUTCMonth()]} ${dateOf(day).getUTCFullYear()}`;
const fullDay = (day) => `${dateOf(day).getUTCDate()} ${monthOf(day)}`;
const shortDay = (day) => fullDay(day).replace(/ \d+$/, "");
const figure = (value, chart) =>
  value.toLocaleString("en-GB", { maximumSignificantDigits: chart.kind === "uptime" ? 5 : 4 });

function strokeStyle(chart, index, series) {
  const colour = COLOURS[index % COLOURS.length];
  const straight = { pointRadius: 0, spanGaps: true };
  const step = chart.axis === "month" ? 31 : 1;
  // A point with no neighbour draws no line, so it is a dot.
  const alone = (i) => !(series.x[i] - series.x[i - 1] <= step || series.x[i + 1] - series.x[i] <= step);
  const styles = {
    line: {
      colour,
      spanGaps: step,
      pointRadius: series.x.map((_, i) => (series.x.length <= 31 || alone(i) ? 2.5 : 0)),
      order: 1,
    },
    forecast: { ...straight, colour: COLOURS[0], borderDash: [6, 4] },
    edge: {
      ...straight,
      colour: "#a9c3ec",
      borderWidth: 1,
      backgroundColor: "#2563c91a",
      fill: chart.strokes[index - 1] === "edge" ? "-1" : false,
      order: 2,
    },
    limit: { ...straight, colour: "#c62f2f", borderWidth: 1.5 },
    mark: {
      colour,
      showLine: false,
      pointStyle: index % 2 ? "triangle" : "rectRot",
      pointRadius: index % 2 ? 9 : 6,
      pointHoverRadius: 10,
      order: -index,
    },
  };
  const style = chart.display === "bar" ? { colour, maxBarThickness: 36 } : styles[chart.strokes[index]];
  return { borderWidth: 2, borderColor: style.colour, backgroundColor: style.colour, ...style };
}

// First days of months over a long span, else every few days.
function dayTicks(axis, monthly) {
  const days = [];
  for (let day = Math.ceil(axis.min); day <= axis.max; day++) {
    if (!monthly || dateOf(day).getUTCDate() === 1) days.push(day);
  }
  const every = Math.ceil(days.length / Math.max(2, Math.floor(axis.chart.width / 85)));
  return days.filter((_, i) => i % every === 0).map((value) => ({ value }));
}

function dayAxis(chart, subject) {
  const days = subject.series.flatMap((series) => series.x);
  const [first, last] = [Math.min(...days), Math.max(...days)];
  const margin = chart.display === "bar" || first === last ? 1 : 0;
  const monthly = chart.axis === "month" || last - first > 70;
  return {
    type: "linear",
    min: first - margin,
    max: last + margin,
    offset: false,
    stacked: chart.display === "bar",
    grid: { display: false },
    afterBuildTicks: (axis) => (axis.ticks = dayTicks(axis, monthly)),
    ticks: { maxRotation: 0, autoSkip: false, callback: monthly ? monthOf : shortDay },
  };
}

function valueAxis(chart, subject) {
  // Against a limit, what matters is where the lines cross.
  const fromZero = !chart.log && !chart.strokes.includes("limit");
  const roundOnLog = (axis) => {
    const round = axis.ticks.filter(({ value }) => /^[125]e/.test(value.toExponential(2).replace(".00", "")));
    if (round.length > 1) axis.ticks = round;
  };
  return {
    type: chart.log ? "logarithmic" : "linear",
    stacked: chart.display === "bar",
    border: { display: false },
    ...(chart.kind === "uptime" ? { max: 100, suggestedMin: 99 } : { beginAtZero: fromZero, grace: "5%" }),
    ...(chart.log && { afterBuildTicks: roundOnLog }),
    ticks: { maxTicksLimit: chart.log ? 40 : 7, callback: (value) => figure(value, chart) + subject.unit },
  };
}

// Each as it is drawn: a solid or dashed line, a mark, or a bar's block.
function legendItems(drawn) {
  return drawn.data.datasets.map((dataset, datasetIndex) => ({
    datasetIndex,
    text: dataset.label,
    hidden: !drawn.isDatasetVisible(datasetIndex),
    fontColor: Chart.defaults.color,
    pointStyle: dataset.pointStyle ?? (drawn.config.type === "bar" ? "rect" : "line"),
    fillStyle: dataset.borderColor,
    strokeStyle: dataset.borderColor,
    lineWidth: 3,
    lineDash: dataset.borderDash,
  }));
}

// A tooltip is of no use on paper.
function marksInWords(chart, subject) {
  const marks = subject.series
    .flatMap((series, index) => series.notes.map((note, i) => [series.x[i], `${chart.labels[index]} (${note})`]))
    .sort(([a], [b]) => a - b);
  const newest = marks.slice(-6).map(([day, text]) => `${shortDay(day)}: ${text}`);
  return [...(marks.length > 6 ? [`${marks.length - 6} earlier`] : []), ...newest].join(" · ");
}

function drawChart(canvas, chart, subject) {
  Chart.getChart(canvas)?.destroy();
  const datasets = subject.series
    .map((series, index) => ({
      label: chart.labels[index],
      data: series.x.map((x, i) => ({ x, y: series.y[i], note: series.notes[i] })),
      clip: false,
      ...strokeStyle(chart, index, series),
    }))
    .filter((dataset) => dataset.data.length);
  if (!datasets.length) return false;
  new Chart(canvas, {
    type: chart.display,
    data: { datasets },
    options: {
      maintainAspectRatio: false,
      // Sharp on paper too.
      devicePixelRatio: Math.max(2, devicePixelRatio),
      layout: { padding: { top: 8, right: 8 } },
      interaction: { mode: "nearest", axis: "x", intersect: false },
      scales: { x: dayAxis(chart, subject), y: valueAxis(chart, subject) },
      plugins: {
        legend: {
          position: "bottom",
          labels: { usePointStyle: true, boxHeight: 8, generateLabels: legendItems },
        },
        tooltip: {
          callbacks: {
            title: ([point]) => (chart.axis === "month" ? monthOf : fullDay)(point.raw.x),
            label: ({ dataset, raw }) => `${dataset.label}: ${raw.note ?? figure(raw.y, chart) + subject.unit}`,
          },
        },
      },
    },
  });
  return true;
}
