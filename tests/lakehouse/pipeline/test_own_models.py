"""A user's dbt models, from the folder that LAKEHOUSE_MODELS names."""

from decimal import Decimal

import pytest

from tests.support.source import ago

DAY = ago(1)
COUNT = "select count(*) as t from {{ ref('fct_samples') }}"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "my models").mkdir()
    return tmp_path / "my models"


@pytest.fixture
def site(site, source, folder):
    source.fill(DAY, 1, 2)
    return site.with_env(LAKEHOUSE_MODELS=str(folder))


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


def own_tables(site):
    return site.lake("select table_name from duckdb_tables() where table_name like 'my%' order by all")


def test_a_model_is_added_kept_current_edited_and_removed_without_rebuilding_history(site, source, folder):
    source.fill(ago(2), 1, 2)
    site.run()
    write(folder, {"my_count.sql": COUNT})
    assert str(ago(2)) not in site.command("transform").out
    site.run()
    assert site.lake("from my_count") == [(192,)]

    source.late_row(DAY)
    site.run()
    assert site.lake("from my_count") == [(193,)]

    # The column is called t, as an alias of the whole row might be.
    for number in (1, 2):
        write(folder, {"my_count.sql": COUNT.replace("select", f"select {number} as n,")})
        assert str(ago(2)) not in site.command("transform").out
        site.command("publish")
        assert site.lake("from my_count") == [(number, 193)]
    site.command("verify")

    (folder / "my_count.sql").unlink()
    site.run()
    assert own_tables(site) == [] and site.published() == source.ids()


def test_models_may_use_what_dbt_offers(site, source, folder):
    write(
        folder,
        {
            "macros/double.sql": "{% macro double(x) %} 2 * {{ x }} {% endmacro %}",
            "tests/not_empty.sql": "select 1 from {{ ref('my_view') }} having count(*) = 0",
            "team/my_helper.sql": "{{ config(access='protected') }}" + COUNT,
            "my_inline.sql": "{{ config(materialized='ephemeral', access='protected') }} select 1 as one",
            "my_view.sql": "{{ config(materialized='view') }}"
            " select {{ double('t') }} as n from {{ ref('my_helper') }}, {{ ref('my_inline') }}",
            "my_incremental.sql": "{{ config(materialized='incremental') }}" + COUNT,
            "my_types.sql": "select sum(9007199254740993) as \"Big sum\", 'a'::enum('a') as e, [1] as l",
            "my_contract.sql": COUNT,
            "my_contract.yml": "models: [{name: my_contract, config: {contract: {enforced: true}},"
            " columns: [{name: t, data_type: bigint}]}]",
            ".ipynb_checkpoints/my_view.sql": "not SQL",
            "notes.txt": "not SQL",
        },
    )
    site.run()
    source.late_row(DAY)
    site.run()
    assert own_tables(site) == [("my_contract",), ("my_incremental",), ("my_types",), ("my_view",)]
    assert site.lake("from my_view, my_incremental, my_contract") == [(194, 97, 97)]
    assert site.lake("from my_types") == [(Decimal(9007199254740993), "a", [1])]


def test_a_bad_model_is_named_and_costs_no_row_and_no_published_table(site, source, folder):
    write(folder, {"my_count.sql": COUNT})
    site.run()
    before = site.published()
    contract = "models: [{name: my_count, config: {contract: {enforced: true}}, columns: [%s]}]"
    faults = [
        ("my_typo.sql", "select nothing from {{ ref('fct_samples') }}", 1, ("my_typo", "nothing")),
        ("my_ref.sql", "from {{ ref('no_such') }}", 1, ("my_ref.sql", "no_such")),
        ("c.yml", contract % "{name: t, data_type: date}", 1, ("my_count", "contract")),
        ("tests/my_test.sql", "from {{ ref('my_count') }}", 1, ("my_test",)),
        ("my_raw.sql", "from {{ source('archive', 'build_days') }}", 1, ("my_raw.sql", "internal")),
        ("my_schema.sql", "{{ config(schema='x') }} select 1 as n", 1, ("my_schema.sql", "schema")),
        ("pipeline_run_log.sql", "select 1 as n", 1, ("pipeline_run_log.sql", "reserved")),
        ("my_alias.sql", "{{ config(alias='mart_total') }} select 1 as n", 1, ("my_alias", "mart_total")),
        ("team/FCT_samples.sql", "select 1 as n", 64, ("team/FCT_samples.sql", "built-in")),
    ]
    for name, text, status, told in faults:
        source.late_row(DAY)
        write(folder, {name: text})
        error = site.run(expect=status).err
        assert all(words in error for words in told), error
        assert site.archived_ids() == source.ids()
        assert site.published() == before and site.lake("from my_count") == [(96,)]
        (folder / name).unlink()
    site.run()
    assert site.published() == source.ids() and site.lake("from my_count") == [(96 + len(faults),)]


def test_a_missing_folder_drops_no_table_and_does_not_stop_the_offload(site, source, folder):
    write(folder, {"my_count.sql": COUNT})
    site.run()
    folder.rename(folder.with_name("unmounted"))
    source.late_row(DAY)
    assert "LAKEHOUSE_MODELS" in site.run(expect=64).err
    assert site.archived_ids() == source.ids() and own_tables(site) == [("my_count",)]
