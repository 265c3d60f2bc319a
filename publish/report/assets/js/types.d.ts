// The data that publish/report/*.py writes into the page. A day is a number: days since 1970, UTC.

/** The first day and the last. Null is an open end. */
type Days = [number | null, number | null];
type Label = "instance" | "engine" | "team" | "environment" | "region" | "cluster";

interface Instance extends Record<Label, string> {
  id: number;
  /** Its name in an address. */
  key: string;
  engineName: string;
  state: "on" | "off" | "retired";
}

interface Column {
  name: string;
  label: string;
  kind: string;
  stroke: string;
}

/** See publish/dashboards/model.py. */
interface Card {
  key: string;
  title: string;
  about: string;
  display: string;
  columns: Column[];
  empty: string;
  /** Why it may have no verdict on an instance. */
  unjudged: string;
  when: "now" | "past" | "always";
  dates: string[];
  by: string | null;
  opens: string | null;
  evidence_for: string[];
  rests_on: string[];
  rows: number;
  half_width: boolean;
  log_scale: boolean;
  optional: boolean;
}

interface Board {
  key: string;
  title: string;
  question: string;
  scope: "fleet" | "instance" | "query";
  cards: Card[];
}

interface Owned {
  instance?: number;
  query?: string;
  engine?: string;
  team?: string;
  /** The query's. */
  title?: string;
}

interface Row extends Owned {
  text: Record<string, string | undefined>;
  value: Record<string, number | string | undefined>;
  days?: Days;
  /** The kind of finding. */
  kind?: string;
}

interface Mark extends Row {
  instances: number[];
}

interface Series extends Owned {
  column: string;
  label?: string;
  first: number;
  /** One a day. Null is unknown. */
  values: (number | null)[];
  weights?: (number | null)[];
}

/** What a block holds of one card. */
interface Part<Item> {
  items: Item[];
  /** By instance, the rows that the file has no room for. */
  cut: Record<string, { rows: number; days: Days }>;
}
type Parts = Record<string, Part<any> | undefined>;

interface Query {
  instance: number;
  query: string;
  title: string;
  text: string;
  total_ms: number | null;
}

interface Observed {
  /** By source table and instance, the runs of days that have rows. */
  days: Record<string, Record<string, [number, number][]> | undefined>;
  /** By card and instance, the runs of days that it judged, if that depends on the dates. */
  judged: Record<string, Record<string, [number, number][] | undefined> | undefined>;
  /** By card and instance, why the card cannot speak of it as of the newest day. */
  why: Record<string, Record<string, [why: string, isPartial: boolean] | undefined> | undefined>;
}

interface Index {
  /** The newest published day. */
  newest: number;
  /** The days whose history the file holds. */
  first: number;
  last: number;
  /** The first published day. */
  oldest: number;
  /** The command was given a first day. */
  hasFirst: boolean;
  instances: Instance[];
  boards: Board[];
  /** Each code's words and tone. */
  statuses: Record<string, [string, string] | undefined>;
  held: number[];
  /** The first day on which findings were recorded. */
  findingsSince: number;
  queriesSeen: number;
  /** The engines and teams of which the file has only some instances. */
  partlyChosen: Record<"engine" | "team", string[]>;
}

/** What the address asks for. */
interface View {
  page: string;
  /** The rest of the path: an instance's key, then a query's id. */
  path: string[];
  params: URLSearchParams;
  instances: Instance[];
  ids: Set<number>;
  isNarrowed: boolean;
  from: number;
  /** Infinity unless the dates have an end. */
  to: number;
  /** The last day shown that can have data. */
  last: number;
  isPast: boolean;
}

interface Page {
  title: string;
  content: Child[];
}

/** A series as it is drawn. */
interface Trace {
  label: string;
  href: string | null;
  stroke: string;
  color: string;
  points: Map<number, number>;
}

interface Happening {
  day: number;
  event: string;
  when: string;
  what: string;
}

/** The time axis that some charts share. */
interface Axis {
  from: number;
  to: number;
  /** Later days are forecast. */
  last: number;
  events: Happening[];
}

interface TableColumn<Item> {
  label: string;
  /** The class of its cells. */
  look: string;
  cell: (item: Item) => Child;
  order?: (item: Item) => number | string | null | undefined;
}

type Child = Node | string | number | null | undefined | false | Child[];

declare const Plot: typeof import("@observablehq/plot");
