// One instance: its findings, its timeline and the evidence.
import { addressOf } from "./address.js";
import { pill } from "./cells.js";
import { block } from "./data.js";
import { breakable, element } from "./dom.js";
import { heading } from "./heading.js";
import { notices } from "./notices.js";
import { contents, pageCards } from "./page-cards.js";
import { COLLECTION, LABEL_WORDS } from "./page-instances.js";
import { TIME_CARD, splitByQuery } from "./ranking.js";

/**
 * @param {Instance} instance
 * @param {View} view
 * @returns {Promise<Page>}
 */
export async function instancePage(instance, view) {
  /** @type {Parts} */
  const parts = { ...(await block(`instance/${instance.id}`)) };
  if (TIME_CARD) parts[TIME_CARD.key] = await splitByQuery(parts[TIME_CARD.key], view);
  const cards = await pageCards("instance", parts, view);
  const labels = [
    element("span", {}, element("b", {}, instance.engineName)),
    LABEL_WORDS.map(
      ([label, words]) =>
        instance[label] && element("span", {}, `${words} `, element("b", {}, instance[label])),
    ),
    instance.state !== "on" &&
      pill(instance.state === "off" ? "Collection is off" : COLLECTION.retired, "watch"),
  ];
  return {
    title: instance.instance,
    content: [
      heading(breakable(instance.instance), labels, [["Instances", addressOf(["instances"])]]),
      contents(cards),
      notices(view),
      element("div", { class: "cards" }, cards),
    ],
  };
}
