// The overview and each topic: one dashboard's cards, for the chosen instances.
import { HOME } from "./address.js";
import { drawCard } from "./card.js";
import { block } from "./data.js";
import { element } from "./dom.js";
import { heading } from "./heading.js";
import { isShown } from "./narrow.js";
import { dated, notices } from "./notices.js";
import { urgentInstances } from "./page-instances.js";
import { ranking } from "./ranking.js";

/**
 * @param {Board} board
 * @param {View} view
 * @returns {Promise<Page>}
 */
export async function topicPage(board, view) {
  const cards = board.cards
    .filter((card) => isShown(card, view))
    .map(async (card) =>
      card.display === "ranking"
        ? ranking(card, view)
        : drawCard(card, (await block(`card/${card.key}`))[card.key], view),
    );
  return {
    title: board.title,
    content: [
      heading(board.title, !view.isPast && dated(board.question)),
      notices(view),
      board.key === HOME && !view.isPast && (await urgentInstances(view)),
      element("div", { class: "cards" }, await Promise.all(cards)),
    ],
  };
}
