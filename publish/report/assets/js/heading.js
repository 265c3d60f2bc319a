// The top of a page, and the pages that have nothing else.
import { HOME, addressOf } from "./address.js";
import { element } from "./dom.js";

/**
 * @param {Child} title
 * @param {Child} subtitle
 * @param {[string, string][]} trail The words and address of each page above this one.
 */
export function heading(title, subtitle, trail = []) {
  const links = trail.map(([words, href]) => element("a", { href }, words));
  return element(
    "header",
    { class: "heading" },
    links.length > 0 && element("nav", { class: "trail", "aria-label": "Pages above this one" }, links),
    element("h1", {}, title),
    element("p", {}, subtitle),
  );
}

/**
 * @param {string} title
 * @param {Child} explanation
 * @param {[string, string]} wayOut A link's words and address.
 * @returns {Page}
 */
export function nothingHere(title, explanation, wayOut = ["Go to the overview", addressOf([HOME])]) {
  return {
    title,
    content: [heading(title, explanation), element("p", {}, element("a", { href: wayOut[1] }, wayOut[0]))],
  };
}
