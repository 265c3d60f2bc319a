// Builds elements. Text is only ever set as text, so nothing from the lake can become markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | null | undefined>} attributes Left out if false or null.
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== null && value !== undefined) {
      made.setAttribute(name, value === true ? "" : String(value));
    }
  }
  fill(made, children);
  return made;
}

/**
 * Replaces the parent's children.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren();
  append(parent, children);
}

/**
 * @param {Element} parent
 * @param {Child} child
 */
function append(parent, child) {
  if (Array.isArray(child)) child.forEach((each) => append(parent, each));
  else if (child instanceof Node) parent.append(child);
  else if (child || child === 0) parent.append(String(child));
}

/**
 * An element that report.html always has.
 * @param {string} id
 */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {Child} label
 * @param {() => void} action
 * @param {Record<string, string>} attributes
 */
export function button(label, action, attributes = {}) {
  const made = element("button", { type: "button", ...attributes }, label);
  made.addEventListener("click", action);
  return made;
}

/**
 * Moves the focus to an element that is not a control.
 * @param {HTMLElement} target
 * @param {FocusOptions} options
 */
export function focusOn(target, options = {}) {
  if (target.tabIndex < 0) target.tabIndex = -1;
  target.focus(options);
}

/**
 * Lets a click anywhere on a row follow its link, unless the click selected text or was on another control.
 * @param {HTMLElement} row
 * @param {HTMLElement | null} link
 */
export function leadsTo(row, link) {
  if (!link) return;
  row.classList.add("leads");
  row.addEventListener("click", (event) => {
    const isOnControl = event.target instanceof Element && event.target.closest("a, button, summary");
    if (!isOnControl && getSelection()?.isCollapsed !== false) link.click();
  });
}

/**
 * A name that may break after its punctuation, and not inside a word.
 * @param {string} name
 * @returns {Child}
 */
export function breakable(name) {
  return name.split(/(?<=[_.])(?=\w)/).map((part, at) => [at > 0 && element("wbr"), part]);
}
