"""What Metabase's browser code does with a saved dashboard: which cards it shows, and where a click leads.

It follows these files of metabase/metabase, under frontend/src:

    metabase-lib/v1/queries/drills/dashboard-click-drill.js   the address that a link to a dashboard opens
    metabase-lib/v1/parameters/utils/click-behavior.ts        the values that it takes along
    metabase/visualizations/lib/table.js                      a click has the whole row, hidden columns too
    metabase/dashboard/utils.ts                               which cards are hidden while empty
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import parse_qs, urlencode, urlsplit

from tests.support.metabase import FakeMetabase

# Runs a native query with values for its tags.
Run = Callable[[dict, dict], list[dict]]


@dataclass
class Tile:
    page: "Page"
    dashcard: dict

    @property
    def card(self) -> dict:
        return self.page.metabase.items["card"][self.dashcard["card_id"]]

    @property
    def title(self) -> str:
        return self.dashcard["visualization_settings"].get("card.title", self.card["name"])

    @cached_property
    def rows(self) -> list[dict]:
        values = {
            mapping["target"][1][1]: self.page.values[mapping["parameter_id"]]
            for mapping in self.dashcard["parameter_mappings"]
            if mapping["parameter_id"] in self.page.values
        }
        return self.page.run(self.card["dataset_query"]["native"], values)

    @property
    def is_shown(self) -> bool:
        return bool(self.rows) or not self.dashcard["visualization_settings"].get("card.hide_empty")

    def click(self, row: dict, column: str) -> "Page":
        key = json.dumps(["name", column], separators=(",", ":"))
        link = self.dashcard["visualization_settings"]["column_settings"][key]["click_behavior"]
        assert (link["type"], link["linkType"]) == ("link", "dashboard")
        target = self.page.metabase.items["dashboard"][link["targetId"]]
        slugs = {parameter["id"]: parameter["slug"] for parameter in target["parameters"]}
        data = {"column": {name.lower(): value for name, value in row.items()}, "parameter": self.page.values}
        query = dict.fromkeys(slugs.values(), "")
        for mapping in link["parameterMapping"].values():
            value = data[mapping["source"]["type"]].get(mapping["source"]["id"].lower())
            if mapping["target"]["id"] in slugs and value is not None:
                query[slugs[mapping["target"]["id"]]] = value
        address = f"/dashboard/{target['id']}?{urlencode(query, doseq=True)}"
        return Page(self.page.metabase, self.page.run, address)


class Page:
    def __init__(self, metabase: FakeMetabase, run: Run, address: str) -> None:
        self.metabase, self.run = metabase, run
        parts = urlsplit(address)
        self.dashboard = metabase.items["dashboard"][int(parts.path.rpartition("/")[2])]
        given = parse_qs(parts.query)
        self.values = {
            each["id"]: given[each["slug"]] for each in self.dashboard["parameters"] if each["slug"] in given
        }
        self.tiles = [Tile(self, dashcard) for dashcard in self.dashboard["dashcards"]]

    def __getitem__(self, title: str) -> Tile:
        [tile] = [tile for tile in self.tiles if tile.title == title]
        return tile

    @property
    def shown(self) -> list[Tile]:
        return [tile for tile in self.tiles if tile.is_shown]
