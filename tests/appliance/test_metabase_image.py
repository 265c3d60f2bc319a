"""Metabase's image, as far as it can be checked without a Docker engine."""

import re
import runpy
from contextlib import closing

import duckdb
import pytest

from tests.support.jdbc import IMAGE, JdbcError, image_argument, shared_jvm
from tests.support.metabase_driver import Driver

DOCKERFILE = (IMAGE / "Dockerfile").read_text("utf-8")
IN_MEMORY = {"database_file": "", "additional-options": "autoinstall_known_extensions=false"}


def test_it_is_debian_with_debians_own_java():
    last_stage = DOCKERFILE.rpartition("\nFROM ")[2]
    assert last_stage.startswith("debian:")
    assert int(re.search(r"apt-get install .* openjdk-(\d+)-jre", last_stage)[1]) >= 21


def test_it_installs_the_wheel_of_every_extension_that_its_script_lays_out():
    extensions = runpy.run_path(str(IMAGE / "install_extensions.py"))["EXTENSIONS"]
    wheels = re.findall(r"duckdb-extension-([\w-]+)==\$\{DUCKDB_VERSION\}", DOCKERFILE)
    assert {name.replace("-", "_") for name in wheels} == set(extensions)


@pytest.mark.slow
@pytest.mark.xdist_group("provision")
class TestJdbcLibrary:
    def test_its_duckdb_is_that_of_the_extensions_and_of_the_pipeline(self):
        with closing(Driver(IN_MEMORY)) as driver:
            [row] = driver.execute("select version() as version")
        assert row["version"] == f"v{image_argument('DUCKDB_VERSION')}" == f"v{duckdb.__version__}"

    def test_the_drivers_properties_need_the_icu_file(self):
        [icu] = shared_jvm().home.rglob("icu.duckdb_extension")
        hidden = icu.rename(icu.with_name("hidden"))
        try:
            with pytest.raises(JdbcError, match="the icu extension needs to be loaded"):
                Driver(IN_MEMORY)
        finally:
            hidden.rename(icu)
