// A query's plan flips: the plans before and after, side by side, with the steps that differ marked.
import { pill, toneOf } from "./cells.js";
import { element } from "./dom.js";
import { showMore } from "./show-more.js";

/**
 * @param {Card} card
 * @param {Row[]} rows
 * @returns {Child}
 */
export function planFlips(card, rows) {
  const parent = element("div");
  return [parent, showMore(card.key, rows, card.rows, flip, parent).footer];
}

/** @param {Row} row */
function flip({ text, value }) {
  const [before, after] = [steps(text.prev_plan_shape), steps(text.new_plan_shape)];
  return element(
    "div",
    { class: "flip" },
    element(
      "p",
      {},
      text.verdict && pill(text.verdict, toneOf(value.verdict)),
      " ",
      element("b", {}, text.flipped_at),
    ),
    element("p", {}, text.reason),
    element(
      "div",
      { class: "plans" },
      plan("Before", text.before_avg_ms, text.prev_plan_hash, before, after),
      plan("After", text.after_avg_ms, text.new_plan_hash, after, before),
    ),
  );
}

/**
 * A shape such as `Limit>[Sort>[Seq Scan]]` as its steps, each with its depth. Other forms keep their lines.
 * @param {string | undefined} shape
 * @returns {[number, string][]}
 */
function steps(shape = "") {
  if (!shape.includes(">[")) return shape ? shape.split("\n").map((line) => [0, line]) : [];
  /** @type {[number, string][]} */
  const found = [];
  let depth = 0;
  // What stands in round brackets is a name, whatever it holds.
  for (const [token] of shape.matchAll(/>\[|[\],]|(?:\([^)]*\)|(?!>\[)[^\],])+/g)) {
    if (token === ">[") depth++;
    else if (token === "]") depth = Math.max(depth - 1, 0);
    else if (token !== ",") found.push([depth, token.trim()]);
  }
  return found;
}

/**
 * @param {"Before" | "After"} side
 * @param {string | undefined} latency
 * @param {string | undefined} hash
 * @param {[number, string][]} own
 * @param {[number, string][]} other
 */
function plan(side, latency, hash, own, other) {
  const shared = new Set(other.map(([, step]) => step));
  const lines = own.map(([depth, step]) => [
    depth > 0 && `${"   ".repeat(depth - 1)}└─ `,
    shared.has(step) ? step : element(side === "Before" ? "del" : "ins", {}, step),
    "\n",
  ]);
  return element(
    "div",
    {},
    element(
      "p",
      { class: "headline" },
      element("b", {}, side),
      latency && element("strong", {}, `${latency} a call`),
    ),
    own.length
      ? element("pre", {}, lines)
      : element("p", { class: "aside" }, "DBTower kept no shape of this plan."),
    hash && element("p", { class: "aside" }, "Plan hash ", element("code", {}, hash)),
  );
}
