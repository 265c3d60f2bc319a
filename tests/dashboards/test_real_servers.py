"""Metabase's way into the lake on servers as they are in the field: managed, or behind a private CA."""

from contextlib import closing

import pytest
import trustme
from psycopg2.extensions import make_dsn, parse_dsn

from elt.sql import identifier, literal
from lakehouse.config.metabase import load_metabase_settings
from lakehouse.config.settings import load_settings
from lakehouse.local.postgres import Postgres
from lakehouse.local.process import HOST
from publish.metabase.connection import connection_details
from publish.metabase.role import check_role
from tests.dashboards.reader import metabase_env
from tests.support import services
from tests.support.jdbc import JdbcError
from tests.support.metabase_driver import Driver
from tests.support.roles import login, run
from tests.support.s3_relay import S3Relay
from tests.support.small_lake import command, lake_env, write_lake

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("provision")]


def create_logins(capsys, env):
    """The command gets as far as Metabase, which is not there."""
    outcome = command(capsys, env, "provision", "--create-role", "--create-key", "--wait=0")
    assert "Metabase at http://127.0.0.1:1 does not answer" in outcome.err, outcome.err
    return load_metabase_settings(load_settings(env))


@pytest.mark.parametrize("database_owner", ["pipeline", "administrator"])
def test_an_administrator_who_is_no_superuser_can_create_the_role(request, tmp_path, capsys, database_owner):
    env = lake_env(request, "servers", tmp_path) | metabase_env()
    superuser = env["LAKEHOUSE_CATALOG_URL"]
    pipeline = login(
        superuser,
        lambda role, database: [
            f"grant connect on database {database} to {role}",
            f"grant usage, create on schema public to {role}",
        ],
    )
    admin = login(superuser, lambda role, _: [f"alter role {role} createrole"])
    owner = identifier(parse_dsn(pipeline if database_owner == "pipeline" else admin)["user"])
    database = parse_dsn(superuser)["dbname"]
    run(
        superuser,
        f"alter database {database} owner to {owner}; alter schema public owner to {owner}",
        f"revoke all on database {database} from public; revoke all on schema public from public",
    )
    env |= {"LAKEHOUSE_CATALOG_URL": pipeline, "LAKEHOUSE_METABASE_CATALOG_ADMIN_URL": admin}
    write_lake(env, "create table t as select 1 as n")

    create_logins(capsys, env)
    metabase = create_logins(capsys, env | {"LAKEHOUSE_METABASE_CATALOG_PASSWORD": "changed-1"})

    run(pipeline, "create table ducklake_newer (n int)")
    check_role(metabase.reader.catalog, 10)
    with closing(Driver(connection_details(metabase.reader))) as driver:
        assert driver.execute("from t") == [{"n": 1}]


def turn_on_tls(postgres, authority):
    """The server writes the file itself, since it must be its own account's and private."""
    lines = authority.issue_cert(HOST).private_key_and_cert_chain_pem.bytes().decode().splitlines()
    rows = f"select unnest(array[{', '.join(map(literal, lines))}])"
    run(
        postgres.url(),
        f"copy ({rows}) to program 'umask 077; cat > server.key; cp server.key server.crt'",
        "alter system set ssl = on",
    )
    postgres.stop()
    postgres.start()


def test_a_private_authority_is_trusted_by_the_pipeline_and_by_metabase(minio, tmp_path, capsys):
    authority, ours, theirs = trustme.CA(), tmp_path / "ca.pem", tmp_path / "as mounted.pem"
    for path in (ours, theirs):
        authority.cert_pem.write_to_path(path)
    with services.required():
        postgres = Postgres()
    with postgres, S3Relay(minio, authority) as storage:
        turn_on_tls(postgres, authority)
        catalog = make_dsn(postgres.create_database(), sslmode="verify-full", sslrootcert=str(ours))
        env = (minio.env | metabase_env()) | {
            "LAKEHOUSE_HOME": str(tmp_path),
            "LAKEHOUSE_CATALOG_URL": catalog,
            "LAKEHOUSE_STORAGE_URL": f"s3://{minio.create_bucket()}",
            "AWS_ENDPOINT_URL": storage.endpoint,
            "AWS_CA_BUNDLE": str(ours),
        }
        write_lake(env, "create table t as select 1 as n")

        def read_in_metabase(**files):
            given = {f"LAKEHOUSE_METABASE_{name}_CA_FILE": str(path) for name, path in files.items()}
            access = load_metabase_settings(load_settings(env | given)).reader_for_metabase
            with closing(Driver(connection_details(access))) as driver:
                return driver.execute("from t")

        create_logins(capsys, env)
        trustme.CA().cert_pem.write_to_path(another := tmp_path / "another.pem")
        for part in ("CATALOG", "S3"):
            with pytest.raises(JdbcError, match=r"(?i)certificate"):
                read_in_metabase(**{part: another})
        assert read_in_metabase() == [{"n": 1}]
        assert read_in_metabase(CATALOG=theirs, S3=theirs) == [{"n": 1}]
