// Finds queries by their text or id, and instances by their name.
import { instanceAddress } from "./address.js";
import { instanceLink, queryLink } from "./cells.js";
import { cardFrame } from "./card.js";
import { index, instancesById, queries } from "./data.js";
import { element } from "./dom.js";
import { daysInWords, decimal, inWords, several } from "./format.js";
import { heading } from "./heading.js";
import { table } from "./table.js";

/**
 * @param {View} view
 * @returns {Promise<Page>}
 */
export async function searchPage(view) {
  const wanted = (view.params.get("q") ?? "").trim();
  const words = wanted.toLowerCase().split(/\s+/);
  /** @param {string} text */
  const hasAll = (text) => words.every((word) => text.toLowerCase().includes(word));
  const all = await queries();
  const searched = all.filter((query) => view.ids.has(query.instance));
  const found = searched
    .filter((query) => hasAll(`${query.text} ${query.title} ${query.query}`))
    .sort((a, b) => (b.total_ms ?? -1) - (a.total_ms ?? -1));
  const instances = wanted ? view.instances.filter((instance) => hasAll(instance.instance)) : [];
  /** @type {TableColumn<Query>[]} */
  const columns = [
    { label: "Query", look: "query", cell: (query) => queryLink(query), order: (query) => query.title },
    {
      label: "Instance",
      look: "instance",
      cell: (query) => instanceLink(query),
      order: (query) => instancesById.get(query.instance)?.instance,
    },
    {
      label: "Database time",
      look: "figure",
      cell: (query) => query.total_ms !== null && inWords(query.total_ms, "duration"),
      order: (query) => query.total_ms,
    },
  ];
  const body = [
    found.length
      ? table("search", found, columns, { rows: 25, notes: (query) => excerpt(query, words[0]) })
      : element(
          "p",
          { class: "empty" },
          `None of the ${several(searched.length, "query", "queries")} searched has those words.`,
        ),
    all.length < index.queriesSeen &&
      element(
        "p",
        { class: "left-out" },
        `This file has ${decimal(all.length)} of the ${decimal(index.queriesSeen)} queries seen: those with a finding, `,
        "and each instance's heaviest. To search them all, run ",
        element("code", {}, "lakehouse queries TEXT"),
        ".",
      ),
  ];
  const card = {
    key: "search",
    title: several(found.length, "query", "queries"),
    about: "The heaviest first, over all the days of this file.",
  };
  return {
    title: "Find a query",
    content: [
      heading(
        "Find a query",
        wanted
          ? `Texts and ids with “${wanted}”, whatever the case.`
          : "Type any words of its text, or its id.",
      ),
      instances.length > 0 &&
        element(
          "p",
          { class: "contents" },
          "Instances:",
          instances
            .slice(0, 12)
            .map((each) => element("a", { href: instanceAddress({ instance: each.id }) }, each.instance)),
        ),
      element("div", { class: "cards" }, cardFrame(card, daysInWords(index.first, index.last), body)),
    ],
  };
}

/**
 * Where the text has the word, if the title does not show it.
 * @param {Query} query
 * @param {string} word
 */
function excerpt({ text, title }, word) {
  const at = text.toLowerCase().indexOf(word);
  if (at < 0 || title.toLowerCase().includes(word)) return [];
  const end = at + word.length;
  const around = [
    text.slice(Math.max(at - 50, 0), at),
    element("mark", {}, text.slice(at, end)),
    text.slice(end, end + 50),
  ];
  return [element("p", { class: "aside" }, element("code", {}, "…", around, "…"))];
}
