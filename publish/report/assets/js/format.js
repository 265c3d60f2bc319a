// Days and the charts' values in words. Tables arrive in words from units.py, and a test holds the two together.

export const DAY_MS = 86_400_000;
const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/** @type {Record<string, [number, string][] | undefined>} */
const UNITS = {
  bytes: ["B", "KiB", "MiB", "GiB", "TiB", "PiB"].map((name, power) => [1024 ** power, ` ${name}`]),
  duration: [
    [1, " ms"],
    [1000, " s"],
    [60_000, " min"],
    [3_600_000, " h"],
  ],
  latency: [[1, " ms"]],
  minutes: [[1, " min"]],
  hours: [[1, " h"]],
  percent: [[1, "%"]],
  uptime: [[1, "%"]],
};
/** @type {Intl.NumberFormat[]} */
const byDecimals = [];

/**
 * What to divide by, and the name of the result.
 * @param {number} value
 * @param {string} kind
 * @returns {[number, string]}
 */
export function unitFor(value, kind) {
  const units = UNITS[kind] ?? [[1, ""]];
  return units.findLast(([size]) => size <= Math.abs(value)) ?? units[0];
}

/**
 * @param {number} value
 * @param {string} kind
 */
export function inWords(value, kind) {
  if (kind === "uptime") return `${Math.floor(Number((value * 1000).toFixed(4))) / 1000}%`;
  if (kind === "percent") return `${decimal(value < 100 ? Math.min(value, 99.9) : value, 1)}%`;
  const [size, name] = unitFor(value, kind);
  const scaled = value / size;
  return decimal(scaled, scaled ? 2 - Math.floor(Math.log10(Math.abs(scaled))) : 0) + name;
}

/**
 * @param {number} value
 * @param {number} mostDecimals
 */
export function decimal(value, mostDecimals = 0) {
  const digits = Math.min(Math.max(mostDecimals, 0), 20);
  byDecimals[digits] ??= new Intl.NumberFormat("en-US", { maximumFractionDigits: digits });
  return byDecimals[digits].format(value);
}

/**
 * @param {number} count
 * @param {string} one
 * @param {string} many
 */
export function several(count, one, many = `${one}s`) {
  return `${decimal(count)} ${count === 1 ? one : many}`;
}

/** @param {number} day */
export function dateOf(day) {
  return new Date(day * DAY_MS);
}

/** @param {number} day */
export function monthInWords(day) {
  return `${MONTHS[dateOf(day).getUTCMonth()]} ${dateOf(day).getUTCFullYear()}`;
}

/** @param {number} day */
export function dayInWords(day) {
  return `${dateOf(day).getUTCDate()} ${monthInWords(day)}`;
}

/**
 * @param {number} first
 * @param {number} last
 */
export function daysInWords(first, last) {
  if (first >= last) return dayInWords(first);
  const isSameYear = dateOf(first).getUTCFullYear() === dateOf(last).getUTCFullYear();
  return `${isSameYear ? dayInWords(first).slice(0, -5) : dayInWords(first)} to ${dayInWords(last)}`;
}

/** @param {number} day */
export function isoDay(day) {
  return dateOf(day).toISOString().slice(0, 10);
}

/**
 * @param {string | null} text
 * @returns {number | null} Null unless it is a real day, written as 2026-11-30.
 */
export function parseDay(text) {
  const day = /^\d{4}-\d\d-\d\d$/.test(text ?? "") ? Date.parse(`${text}T00:00Z`) / DAY_MS : NaN;
  return Number.isFinite(day) && isoDay(day) === text ? day : null;
}

/**
 * @param {string[]} names
 * @param {number} most
 */
export function listed(names, most = 6) {
  return names.length > most
    ? `${names.slice(0, most).join(", ")} and ${names.length - most} more`
    : names.join(", ");
}
