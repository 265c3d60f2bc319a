// The address holds the view: #PAGE/INSTANCE/QUERY?engine=mysql&from=2026-11-01&at=CARD
import { index, instancesById } from "./data.js";
import { parseDay } from "./format.js";

/** @type {Label[]} */
export const LABELS = ["instance", "engine", "team", "environment", "region", "cluster"];
/** The value that chooses the instances without a label. */
export const NO_LABEL = "none";
export const HOME = index.boards[0].key;
const USUAL_DAYS = 90;

/** @returns {View} */
export function currentView() {
  const [path, params] = parts();
  const [page, ...rest] = path.split("/").map(decoded);
  const isOfOne = page === "instance" || page === "query";
  const instances = index.instances.filter((instance) =>
    isOfOne
      ? instance.key === rest[0]
      : LABELS.every((label) => matches(instance, label, params.getAll(label))),
  );
  const end = parseDay(params.get("to"));
  const last = Math.min(end ?? Infinity, index.last);
  const usual = index.hasFirst || page === "query" ? index.first : last - USUAL_DAYS + 1;
  return {
    page: page || HOME,
    path: rest,
    params,
    instances,
    ids: new Set(instances.map((instance) => instance.id)),
    isNarrowed: isOfOne || LABELS.some((label) => params.has(label)),
    from: Math.max(parseDay(params.get("from")) ?? usual, index.first),
    to: end ?? Infinity,
    last,
    isPast: last !== index.newest,
  };
}

/** @returns {[string, URLSearchParams]} */
function parts() {
  const [path, ...search] = location.hash.slice(1).split("?");
  return [path, new URLSearchParams(search.join("?"))];
}

/** @param {string} part */
function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

/**
 * @param {Instance} instance
 * @param {Label} label
 * @param {string[]} wanted
 */
function matches(instance, label, wanted) {
  const value = instance[label] || NO_LABEL;
  return !wanted.length || wanted.some((each) => (label === "engine" ? each.toLowerCase() : each) === value);
}

/**
 * The address of a page under the present filters.
 * @param {string[] | null} path Null for the present page.
 * @param {Record<string, string | null | undefined>} changes Null removes a parameter.
 */
export function addressOf(path, changes = {}) {
  const [present, params] = parts();
  params.delete("at");
  params.delete("finding");
  if (path) params.delete("q");
  for (const [name, value] of Object.entries(changes)) {
    if (value) params.set(name, value);
    else params.delete(name);
  }
  const search = params.toString();
  return `#${path?.map(encodeURIComponent).join("/") ?? (present || HOME)}${search && "?"}${search}`;
}

/**
 * @param {Owned} owner
 * @param {Record<string, string | null | undefined>} changes
 */
export function instanceAddress(owner, changes = {}) {
  return addressOf(["instance", keyOf(owner)], changes);
}

/**
 * @param {Owned} owner
 * @param {Record<string, string | null | undefined>} changes
 */
export function queryAddress(owner, changes = {}) {
  return addressOf(["query", keyOf(owner), owner.query ?? ""], changes);
}

/** @param {Owned} owner */
function keyOf(owner) {
  return instancesById.get(owner.instance ?? NaN)?.key ?? "";
}
