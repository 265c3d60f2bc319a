// The cards of an instance's or a query's page: its charts become one timeline, where the first of them stands.
import { addressOf } from "./address.js";
import { drawCard, isChart } from "./card.js";
import { evidenceCards } from "./cells.js";
import { cardsOf } from "./data.js";
import { element } from "./dom.js";
import { finding } from "./findings.js";
import { isShown } from "./narrow.js";
import { ranking } from "./ranking.js";
import { timeline } from "./timeline.js";

/** @param {"instance" | "query"} scope */
export function eventsKey(scope) {
  return cardsOf(scope).find((card) => card.display === "events")?.key ?? "";
}

/**
 * @param {"instance" | "query"} scope
 * @param {Parts} parts
 * @param {View} view
 */
export async function pageCards(scope, parts, view) {
  const shown = cardsOf(scope).filter((card) => isShown(card, view));
  // The timeline shows the events, so their list can wait until the end.
  const cards = shown.toSorted((a, b) => Number(a.display === "events") - Number(b.display === "events"));
  const charts = cards.filter(isChart);
  const drawn = cards.map((card) => {
    if (isChart(card))
      return card === charts[0] ? timeline(charts, parts, parts[eventsKey(scope)], view) : null;
    return card.display === "ranking" ? ranking(card, view) : drawCard(card, parts[card.key], view);
  });
  const made = (await Promise.all(drawn)).filter((card) => card !== null);
  placeFinding(scope, made, parts, view);
  return made;
}

/**
 * Repeats the finding that led here at the top of its evidence, with links to the rest of the evidence.
 * @param {"instance" | "query"} scope
 * @param {HTMLElement[]} cards
 * @param {Parts} parts
 * @param {View} view
 */
function placeFinding(scope, cards, parts, view) {
  const list = cardsOf(scope).find((card) => card.display === "list");
  const id = view.params.get("finding");
  /** @type {Row | undefined} */
  const row = parts[list?.key ?? ""]?.items.find((each) => each.text.finding_id === id);
  const drawn = new Map(
    cards.flatMap((card) => [card, ...card.querySelectorAll(".lane")]).map((each) => [each.id, each]),
  );
  const here = drawn.get(`card-${view.params.get("at")}`);
  if (!list || !row || !here || view.isPast) return;
  const others = evidenceCards(row, view)
    .filter((card) => card.key !== view.params.get("at") && drawn.has(`card-${card.key}`))
    .map((card) => element("a", { href: addressOf(null, { at: card.key, finding: id }) }, card.title));
  here.prepend(
    element(
      "div",
      { class: "claim" },
      element("ol", { class: "findings" }, finding(list, row, view)),
      others.length > 0 && element("p", { class: "contents" }, "More evidence:", others),
    ),
  );
}

/**
 * Links to those of a long page's cards that have something to show.
 * @param {HTMLElement[]} cards
 */
export function contents(cards) {
  const links = cards
    .filter((card) => !card.querySelector(":scope > .empty"))
    .map((card) =>
      element(
        "a",
        { href: addressOf(null, { at: card.id.replace("card-", "") }) },
        card.querySelector("h2")?.textContent,
      ),
    );
  return element("nav", { class: "contents", "aria-label": "On this page" }, links);
}
