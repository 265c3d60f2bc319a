// A list that starts short, grows on request, and is whole on paper.
import { button, element, fill, focusOn } from "./dom.js";
import { decimal } from "./format.js";
import { recall, remember } from "./memory.js";
import { whenPrinting } from "./printing.js";

const STEP = 50;
// A row is several times as tall there.
const PHONE = matchMedia("screen and (max-width: 600px)");

/**
 * @template Item
 * @param {string} key Names the list within its page.
 * @param {Item[]} items
 * @param {number} first How many are shown at first.
 * @param {(item: Item) => HTMLElement} draw
 * @param {HTMLElement} parent Gets the items after what it already holds.
 * @returns {{footer: HTMLElement, redraw: () => void}} Call `redraw` after sorting `items`.
 */
export function showMore(key, items, first, draw, parent) {
  const footer = element("p", { class: "more" });
  /** @type {HTMLElement[]} */
  const drawn = [];
  const usual = PHONE.matches ? Math.ceil(first / 2) : first;
  // A button for the last row would take as much room as it does.
  let wanted = recall(`shown ${key}`) ?? (items.length <= usual + 1 ? items.length : usual);

  /** @param {number} count */
  function show(count) {
    drawn.splice(count).forEach((each) => each.remove());
    for (const item of items.slice(drawn.length, count)) drawn.push(parent.appendChild(draw(item)));
    const left = items.length - drawn.length;
    fill(
      footer,
      left > 0 && [
        element("span", {}, `Showing ${decimal(drawn.length)} of ${decimal(items.length)}`),
        left > STEP && button("Show more", () => grow(STEP)),
        button("Show all", () => grow(left)),
      ],
    );
  }

  /** @param {number} by */
  function grow(by) {
    const before = drawn.length;
    wanted = before + by;
    remember(`shown ${key}`, wanted);
    show(wanted);
    focusOn(drawn[before].querySelector("a") ?? drawn[before]);
  }

  show(wanted);
  whenPrinting((isPrinting) => show(isPrinting ? items.length : wanted));
  return { footer, redraw: () => [0, wanted].forEach(show) };
}
