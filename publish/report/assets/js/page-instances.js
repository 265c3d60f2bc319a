// The list of instances, with their labels and open findings.
import { HOME, addressOf, instanceAddress } from "./address.js";
import { instanceLink, pill, toneOf } from "./cells.js";
import { block, index, instancesById } from "./data.js";
import { element } from "./dom.js";
import { isAcknowledged } from "./findings.js";
import { several } from "./format.js";
import { heading } from "./heading.js";
import { ownedBy } from "./narrow.js";
import { notices } from "./notices.js";
import { table } from "./table.js";

export const COLLECTION = { on: "On", off: "Switched off", retired: "Deleted from DBTower" };
/** @type {[Label, string][]} */
export const LABEL_WORDS = [
  ["team", "Team"],
  ["environment", "Environment"],
  ["region", "Region"],
  ["cluster", "Cluster"],
];
const MOST_URGENT = 5;
const SEVERITIES = ["critical", "warning", "notice"];

/**
 * By instance, how many findings of each severity are open.
 * @param {View} view
 */
async function openFindings(view) {
  /** @type {Map<number | undefined, number[]>} */
  const counts = new Map(view.instances.map((instance) => [instance.id, [0, 0, 0]]));
  /** @type {Part<Row> | undefined} */
  const findings = (await block(`card/${HOME}`))[HOME];
  for (const row of ownedBy(findings, view).filter((each) => !isAcknowledged(each))) {
    (counts.get(row.instance) ?? [])[SEVERITIES.indexOf(String(row.value.severity))]++;
  }
  return counts;
}

/** @param {number[]} counts By severity. */
function urgencyOf(counts = []) {
  return counts.reduce((sum, count) => sum * 1000 + count, 0);
}

/**
 * For the overview: the instances that need attention most.
 * @param {View} view
 */
export async function urgentInstances(view) {
  const urgent = Array.from(await openFindings(view))
    .filter(([, counts]) => urgencyOf(counts))
    .sort(([, a], [, b]) => urgencyOf(b) - urgencyOf(a));
  const links = urgent.slice(0, MOST_URGENT).map(([id, counts]) => {
    const worst = SEVERITIES[counts.findIndex(Boolean)];
    const open = counts.reduce((sum, count) => sum + count);
    const name = instancesById.get(id ?? NaN)?.instance;
    const label = `${name}: ${several(open, "finding")}, the worst ${worst}`;
    return element(
      "a",
      { href: instanceAddress({ instance: id }), title: label },
      name,
      pill(String(open), toneOf(worst)),
    );
  });
  const all = element(
    "a",
    { href: addressOf(["instances"]) },
    urgent.length > MOST_URGENT ? `and ${urgent.length - MOST_URGENT} more` : "All instances",
  );
  return element("nav", { class: "contents", "aria-label": "Instances with findings" }, links, all);
}

/**
 * @param {View} view
 * @returns {Promise<Page>}
 */
export async function instancesPage(view) {
  const counts = await openFindings(view);
  const urgency = (/** @type {Instance} */ instance) => urgencyOf(counts.get(instance.id));
  /** @type {TableColumn<Instance>} */
  const open = {
    label: "Open findings",
    look: "pills",
    cell: ({ id }) =>
      counts
        .get(id)
        ?.map(
          (count, at) =>
            count > 0 && [
              pill(`${count} ${index.statuses[SEVERITIES[at]]?.[0]}`, toneOf(SEVERITIES[at])),
              " ",
            ],
        ),
    order: (instance) => -urgency(instance),
  };
  /** @type {TableColumn<Instance>[]} */
  const columns = [
    {
      label: "Instance",
      look: "instance",
      cell: ({ id }) => instanceLink({ instance: id }),
      order: (each) => each.instance,
    },
    ...(view.isPast ? [] : [open]),
    ...LABEL_WORDS.filter(([label]) => view.instances.some((each) => each[label])).map(([label, words]) => ({
      label: words,
      look: "text",
      cell: (/** @type {Instance} */ each) => each[label],
      order: (/** @type {Instance} */ each) => each[label] || null,
    })),
    {
      label: "Collection",
      look: "text",
      cell: (each) => COLLECTION[each.state],
      order: (each) => each.state,
    },
  ];
  const instances = view.isPast ? view.instances : view.instances.toSorted((a, b) => urgency(b) - urgency(a));
  return {
    title: "Instances",
    content: [
      heading(
        "Instances",
        `${several(instances.length, "instance")}${view.isPast ? "" : ", the most urgent first"}.`,
      ),
      notices(view),
      element("div", { class: "card" }, table("instances", instances, columns, { rows: 50 })),
    ],
  };
}
