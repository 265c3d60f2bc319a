// Shows the page that the address names, whenever it changes.
import { LABELS, addressOf, currentView } from "./address.js";
import { showControls, startControls } from "./controls.js";
import { index } from "./data.js";
import { byId, element, fill, focusOn } from "./dom.js";
import { daysInWords } from "./format.js";
import { nothingHere } from "./heading.js";
import { rememberPlaces, returnToPlace } from "./memory.js";
import { instancePage } from "./page-instance.js";
import { instancesPage } from "./page-instances.js";
import { queryPage } from "./page-query.js";
import { searchPage } from "./page-search.js";
import { topicPage } from "./page-topic.js";
import { forgetPrintListeners } from "./printing.js";

const main = byId("main");
const reportTitle = document.title;
let shown = 0;

/**
 * @param {View} view
 * @returns {Promise<Page> | Page}
 */
function pageFor(view) {
  const [instance] = view.instances;
  if (view.from > view.last) {
    const explanation = `It holds ${daysInWords(index.first, index.last)}, and the first day must not be after the last.`;
    return nothingHere("This file has none of those days", explanation, [
      "Clear the dates",
      addressOf(null, { from: null, to: null }),
    ]);
  }
  if (view.page === "instance" || view.page === "query") {
    if (!instance)
      return nothingHere("This file has no such instance", `None is named “${view.path[0] ?? ""}”.`, [
        "List the instances",
        addressOf(["instances"]),
      ]);
    return view.page === "instance"
      ? instancePage(instance, view)
      : queryPage(instance, view.path[1] ?? "", view);
  }
  if (!instance && view.isNarrowed) {
    const unfiltered = addressOf(null, Object.fromEntries(LABELS.map((label) => [label, null])));
    return nothingHere("No instance matches these filters", "So nothing was looked at.", [
      "Clear them",
      unfiltered,
    ]);
  }
  if (view.page === "instances") return instancesPage(view);
  if (view.page === "search") return searchPage(view);
  const board = index.boards.find((each) => each.scope === "fleet" && each.key === view.page);
  return board
    ? topicPage(board, view)
    : nothingHere("This file has no such page", "The address may be cut short.");
}

async function show() {
  const turn = ++shown;
  const view = currentView();
  main.setAttribute("aria-busy", "true");
  showControls(view);
  forgetPrintListeners();
  /** @type {Page} */
  let page;
  try {
    page = await pageFor(view);
  } catch (error) {
    reportError(error);
    page = nothingHere("This page cannot be shown", [
      "The file may be damaged, or the browser too old: ",
      element("code", {}, String(error)),
    ]);
  }
  if (turn !== shown) return;
  const isInControls = byId("controls").contains(document.activeElement);
  fill(main, page.content);
  document.title = `${page.title} · ${reportTitle}`;
  if (!returnToPlace(main)) arrive(view, turn === 1 || isInControls);
  else if (document.activeElement === document.body && turn > 1) focusOn(main, { preventScroll: true });
  main.setAttribute("aria-busy", "false");
  main.dataset.address = location.hash;
}

/**
 * Goes to the card that the address names, or else to the top.
 * @param {View} view
 * @param {boolean} keepsFocus
 */
function arrive(view, keepsFocus) {
  const card = document.getElementById(`card-${view.params.get("at")}`);
  const target = card ?? main.querySelector("h1");
  card?.classList.add("sought");
  if (card) card.scrollIntoView();
  else scrollTo(0, 0);
  if (target && (card || !keepsFocus)) focusOn(target, { preventScroll: true });
}

document.documentElement.classList.add("scripted");
rememberPlaces(main);
startControls(show);
byId("skip").addEventListener("click", (event) => {
  event.preventDefault();
  focusOn(main);
});
addEventListener("hashchange", show);
// A link to the card that the address already names changes nothing, so the browser would not move.
main.addEventListener("click", (event) => {
  if (event.target instanceof Element && event.target.closest("a")?.hash === location.hash)
    arrive(currentView(), false);
});
show();
