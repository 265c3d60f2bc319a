// Decides which cards and rows belong to a view.
import { index } from "./data.js";

/**
 * A verdict as of the newest day has no place in dates that end earlier.
 * @param {Card} card
 * @param {View} view
 */
export function isShown(card, view) {
  return card.when === "always" || card.when === (view.isPast ? "past" : "now");
}

/**
 * @param {Days | undefined} days
 * @param {View} view
 */
export function overlaps(days, view) {
  return !days || ((days[0] ?? -Infinity) <= view.to && (days[1] ?? Infinity) >= view.from);
}

/**
 * @template {Owned} Item
 * @param {Part<Item> | undefined} part
 * @param {View} view
 * @returns {Item[]} Those of the view's instances, or of their engines or whole teams.
 */
export function ownedBy(part, view) {
  const partial = partlyChosen("team", view);
  const wholeTeams = new Set(view.instances.map(({ team }) => team).filter((team) => !partial.has(team)));
  return (part?.items ?? []).filter((item) => {
    if (item.instance !== undefined) return view.ids.has(item.instance);
    if (item.engine !== undefined) return view.instances.some((instance) => instance.engine === item.engine);
    if (item.team !== undefined) return wholeTeams.has(item.team);
    return true;
  });
}

/**
 * The engines or the teams of which the view has only some instances.
 * @param {"engine" | "team"} label
 * @param {View} view
 */
export function partlyChosen(label, view) {
  const others = index.instances.filter((instance) => !view.ids.has(instance.id));
  const outside = new Set([...index.partlyChosen[label], ...others.map((instance) => instance[label])]);
  return new Set(view.instances.map((instance) => instance[label]).filter((value) => outside.has(value)));
}

/**
 * @param {Part<Row> | undefined} part
 * @param {View} view
 */
export function rowsIn(part, view) {
  return ownedBy(part, view).filter((row) => overlaps(row.days, view));
}

/**
 * How many of the view's rows, at most, the file has no room for.
 * @param {Part<unknown> | undefined} part
 * @param {View} view
 */
export function rowsLeftOut(part, view) {
  return Object.entries(part?.cut ?? {})
    .filter(([instance, cut]) => view.ids.has(Number(instance)) && overlaps(cut.days, view))
    .reduce((sum, [, cut]) => sum + cut.rows, 0);
}
