// One query: its whole text, its figures, its timeline, its shifts and its plans.
import { addressOf, instanceAddress } from "./address.js";
import { cardFrame } from "./card.js";
import { block, queries, queryBlockName } from "./data.js";
import { button, element } from "./dom.js";
import { daysInWords, inWords } from "./format.js";
import { heading, nothingHere } from "./heading.js";
import { notices } from "./notices.js";
import { eventsKey, pageCards } from "./page-cards.js";
import { FIGURES, loadOf } from "./ranking.js";

/**
 * @param {Instance} instance
 * @param {string} id
 * @param {View} view
 * @returns {Promise<Page>}
 */
export async function queryPage(instance, id, view) {
  const query = (await queries()).find((each) => each.instance === instance.id && each.query === id);
  const above = instanceAddress({ instance: instance.id });
  if (!query) {
    const explanation = [
      "It has pages for the queries with a finding and for each instance's heaviest. For this one, run ",
      element("code", {}, `lakehouse queries --id ${id}`),
      ".",
    ];
    return nothingHere("This file has no page for that query", explanation, [
      `Go to ${instance.instance}`,
      above,
    ]);
  }
  /** @type {Parts[]} */
  const [own, around] = await Promise.all([block(queryBlockName(query)), block(`instance/${instance.id}`)]);
  /** @type {(Part<Row> | undefined)[]} */
  const [events, instanceEvents] = [own[eventsKey("query")], around[eventsKey("instance")]];
  const items = [
    ...(events?.items ?? []),
    ...(instanceEvents?.items ?? []).filter((row) => row.query === undefined),
  ];
  items.sort((a, b) => Number(b.value.at) - Number(a.value.at));
  const parts = { ...own, [eventsKey("query")]: { items, cut: instanceEvents?.cut ?? {} } };
  const subtitle = [
    element("span", {}, element("b", {}, instance.engineName)),
    element("span", {}, "Query id ", element("code", {}, id)),
  ];
  return {
    title: `${query.title} on ${instance.instance}`,
    content: [
      heading(element("code", {}, query.title), subtitle, [
        ["Instances", addressOf(["instances"])],
        [instance.instance, above],
      ]),
      notices(view),
      element("div", { class: "cards" }, await textCard(query, view), await pageCards("query", parts, view)),
    ],
  };
}

/**
 * @param {Query} query
 * @param {View} view
 */
async function textCard(query, view) {
  const load = await loadOf(query, view);
  const tiles = FIGURES.map(([label, figure, kind]) =>
    element(
      "div",
      {},
      element("dt", {}, label),
      element("dd", {}, load[figure] === null ? "Not observed" : inWords(load[figure], kind)),
    ),
  );
  const text = element("pre", { id: "query-text" }, query.text);
  return cardFrame(
    {
      key: "text",
      title: "Statement",
      about: "Its literals are masked as ?, unless the report was written with --literals.",
    },
    daysInWords(view.from, view.last),
    [
      query.text ? text : element("p", { class: "empty" }, "DBTower sent no text for it."),
      element("dl", { class: "facts" }, tiles),
    ],
    query.text && copyButton(text),
  );
}

/** @param {HTMLElement} source */
function copyButton(source) {
  const outcome = element("span", { role: "status" });
  const copy = button("Copy", async () => {
    try {
      await navigator.clipboard.writeText(source.textContent ?? "");
      outcome.textContent = "Copied";
    } catch {
      // A page served without TLS has no clipboard.
      getSelection()?.selectAllChildren(source);
      outcome.textContent = "Selected: press Ctrl+C or ⌘C";
    }
  });
  return element("p", { class: "tally copy" }, outcome, copy);
}
