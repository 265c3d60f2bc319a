"""`lakehouse provision`"""

from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def provision(
    create_role: Annotated[
        bool, typer.Option("--create-role", help="First make the SELECT-only role in the catalog.")
    ] = False,
    create_key: Annotated[
        bool, typer.Option("--create-key", help="First make the read-only key in MinIO, with mc.")
    ] = False,
    wait: Annotated[
        int, typer.Option(min=0, metavar="SECONDS", help="How long Metabase may take to start.")
    ] = 120,
) -> None:
    """Set up Metabase: its administrator, a read-only way into the lake, and the dashboards.

    Run again, it updates what it made and leaves the rest alone. It ends by running every card.
    The settings begin with LAKEHOUSE_METABASE_: see docs/dashboards.md.

    Example: lakehouse provision --create-role --create-key
    """
    from elt.errors import LakehouseError
    from lakehouse.config.metabase import load_metabase_settings, pipeline_access
    from lakehouse.config.settings import load_settings
    from lakehouse.local.process import find_program
    from lakehouse.terminal import print_table, tell
    from publish.metabase import api, check, key, role
    from publish.metabase.connection import connection_details
    from publish.metabase.provision import provision as provision_metabase

    settings = load_settings()
    metabase, timeout = load_metabase_settings(settings), settings.statement_timeout
    pipeline = pipeline_access(settings)
    details = connection_details(metabase.reader_for_metabase)
    if create_role:
        role.create_role(metabase.admin.catalog, metabase.reader.catalog, timeout, pipeline.catalog)
    if create_key:
        key.create_key(find_program("mc"), metabase.admin.storage, metabase.reader.storage, timeout)
    role.check_role(metabase.reader.catalog, timeout)
    key.check_key(metabase.reader.storage, timeout, pipeline.storage)
    with api.signed_in(metabase.site, wait) as session:
        check.require_upgraded(settings.lake)
        print_table(("Dashboard", "Address"), provision_metabase(session, details).items())
        failures = check.run_cards(session)
    for failure in failures:
        tell(failure)
    if failures:
        raise LakehouseError(
            f"{len(failures)} of the cards failed in Metabase. If it reaches the catalog or the storage at "
            "another address, set LAKEHOUSE_METABASE_CATALOG_HOST and LAKEHOUSE_METABASE_S3_ENDPOINT_URL. "
            "If the catalog has been restored, restart Metabase."
        )
