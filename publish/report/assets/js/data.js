// Reads the blocks of data that the file carries. Each is unpacked when a page first needs it.
import { byId } from "./dom.js";

/** @type {Index} */
export const index = JSON.parse(byId("index").textContent ?? "");

export const instancesById = new Map(index.instances.map((instance) => [instance.id, instance]));

const elements = new Map(
  Array.from(document.querySelectorAll("script[data-block]"), (each) => [
    each.getAttribute("data-block"),
    each,
  ]),
);
/** @type {Map<string, Promise<any>>} */
const unpacked = new Map();

/**
 * @param {string} name
 * @returns {Promise<any>} An empty object if the file has no such block.
 */
export function block(name) {
  if (!unpacked.has(name)) unpacked.set(name, unpack(elements.get(name)));
  return /** @type {Promise<any>} */ (unpacked.get(name));
}

/** @param {Element | undefined} source */
async function unpack(source) {
  const text = source?.textContent ?? "{}";
  if (!source?.hasAttribute("data-packed")) return JSON.parse(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** @param {Owned} owner */
export function queryBlockName(owner) {
  return `query/${owner.instance}/${owner.query}`;
}

/** @returns {Promise<Query[]>} Those that have a page. */
export function queries() {
  return block("queries");
}

/** @param {"instance" | "query"} scope */
export function cardsOf(scope) {
  return index.boards.filter((board) => board.scope === scope).flatMap((board) => board.cards);
}
