"""What can be known about the Compose file, the images and the workflows without a Docker engine."""

import re
import shlex
import subprocess
import tomllib
from dataclasses import fields
from pathlib import Path

import pytest
import yaml

from lakehouse.appliance.environment import DEMO_PASSWORD
from lakehouse.appliance.guard import PASSWORDS
from lakehouse.appliance.layout import Layout
from lakehouse.config import metabase as metabase_settings
from lakehouse.config.envfile import read_env_file
from tests.support import compose, services
from tests.support.compose import ODD_PASSWORD, ROOT

SOURCE = "postgresql://reader:secret@dbtower.invalid/dbtower"
EXAMPLE = (ROOT / ".env.example").read_text("utf-8")
IN_EXAMPLE = set(re.findall(r"^#?([A-Z0-9_]+)=", EXAMPLE, re.MULTILINE))
ONE_OFF = {"demo", "workers", "check", "init", "provision"}


@pytest.fixture(scope="module")
def demo():
    """With every service."""
    return compose.config(demo=True, workers=True)


@pytest.fixture(scope="module")
def env_file(tmp_path_factory):
    settings = {name: f"{ODD_PASSWORD} {name}" for name in PASSWORDS} | {"LAKEHOUSE_SOURCE_URL": SOURCE}
    return compose.write_env(tmp_path_factory.mktemp("env") / ".env", settings)


@pytest.fixture(scope="module")
def live(env_file):
    return compose.config(env_file)


def builds(model):
    """Each Dockerfile, with its context and arguments."""
    found = (service["build"] for service in model["services"].values() if "build" in service)
    return {Path(build["context"], build["dockerfile"]): build for build in found}


def instructions(dockerfile, name):
    lines = dockerfile.read_text("utf-8").replace("\\\n", " ").splitlines()
    return [shlex.split(line)[1:] for line in lines if line.startswith(f"{name} ")]


def copied(dockerfile):
    local = (words for words in instructions(dockerfile, "COPY") if not words[0].startswith("--from"))
    return [word for words in local for word in words[:-1] if not word.startswith("--")]


def started_before(model, name):
    needs = set(model["services"][name].get("depends_on", {})) & set(model["services"])
    return needs.union(*(started_before(model, other) for other in needs))


def settings_in_code():
    names = set()
    for package in ("lakehouse", "dags"):
        for path in (ROOT / package).rglob("*.py"):
            names |= set(re.findall(r"\b(?:LAKEHOUSE|AWS)_[A-Z0-9_]*[A-Z0-9]\b", path.read_text("utf-8")))
    # Metabase's are put together from a prefix and these.
    text = Path(metabase_settings.__file__).read_text("utf-8")
    endings = re.findall(r'(?:PREFIX \+ |_required\(settings, )"([A-Z0-9_]+)"', text)
    assert endings
    # The one alias is left out of the example.
    return (names | {metabase_settings.PREFIX + ending for ending in endings}) - {"AWS_DEFAULT_REGION"}


def test_the_profiles_add_the_demo_and_the_workers_to_the_same_services(demo, live, env_file):
    servers = {"postgres", "minio", "airflow", "scheduler", "dag-processor", "metabase", "deadman"}
    assert set(live["services"]) == servers | {"check", "init", "provision"}
    with_workers = set(compose.config(env_file, workers=True)["services"])
    assert with_workers == set(live["services"]) | {"workers", "broker", "worker"}
    assert set(demo["services"]) == with_workers | {"demo", "demo-source"}


def test_workers_scale_each_with_its_own_home_and_all_else_that_the_scheduler_has(demo):
    worker, scheduler = demo["services"]["worker"], demo["services"]["scheduler"]
    assert not {"container_name", "ports"} & set(worker)
    home = worker["environment"]["LAKEHOUSE_HOME"]
    assert worker["volumes"] == scheduler["volumes"]
    assert not any(home.startswith(mount["target"]) for mount in worker["volumes"])
    assert worker["environment"] == scheduler["environment"] | {"LAKEHOUSE_HOME": home}
    assert any(home in words for words in instructions(ROOT / "docker/airflow/Dockerfile", "RUN"))
    for name in ("scheduler", "dag-processor"):
        assert demo["services"][name]["command"][:2] == ["appliance", "follow"]


def test_every_port_is_on_loopback_and_settable(demo, tmp_path):
    def ports(model):
        published = ((name, port) for name, s in model["services"].items() for port in s.get("ports", []))
        return {name: f"{port['host_ip']}:{port['published']}" for name, port in published}

    usual = {"demo-source": 15432, "minio": 19000, "airflow": 8080, "metabase": 13001}
    assert ports(demo) == {name: f"127.0.0.1:{port}" for name, port in usual.items()}
    moved = {f"LAKEHOUSE_{name.upper().replace('-', '_')}_PORT": str(p + 1) for name, p in usual.items()}
    model = compose.config(compose.write_env(tmp_path / ".env", moved), demo=True)
    assert ports(model) == {name: f"127.0.0.1:{port + 1}" for name, port in usual.items()}


def test_every_image_is_pinned(demo):
    images = {service["image"] for service in demo["services"].values() if "image" in service}
    for dockerfile, build in builds(demo).items():
        for image, *_ in instructions(dockerfile, "FROM"):
            images.add(build["args"][image[2:-1]] if image.startswith("${") else image)
    assert len(images) >= 4
    for image in images:
        assert re.fullmatch(r"[\w/-]+:(\d+\.\d+\S*|RELEASE\.\d{4}\S+)", image)


def test_nothing_runs_as_root(demo):
    for name, service in demo["services"].items():
        if "build" in service:
            dockerfile = Path(service["build"]["context"], service["build"]["dockerfile"])
            last_stage = dockerfile.read_text("utf-8").rpartition("\nFROM ")[2]
            user = service.get("user") or re.findall(r"^USER (\S+)", last_stage, re.MULTILINE)[-1]
        else:
            user = service["user"]
        assert user.partition(":")[0] not in ("root", "0"), name


def test_servers_restart_and_have_health_checks(demo):
    for name, service in demo["services"].items():
        if name not in ONE_OFF:
            assert service["restart"] == "unless-stopped", name
            assert service["healthcheck"]["test"][0] == "CMD", name


def test_nothing_starts_before_the_check_has_passed(demo, live):
    def waits_for_check(model, name):
        needs = model["services"][name].get("depends_on", {})
        return any(
            how["required"]
            and (
                how["condition"] == "service_completed_successfully"
                if other == "check"
                else waits_for_check(model, other)
            )
            for other, how in needs.items()
        )

    for model in (demo, live):
        assert all(
            waits_for_check(model, name) for name in set(model["services"]) - {"demo", "workers", "check"}
        )


def test_the_deadman_has_started_before_any_server_can_fail(demo, live):
    """Compose starts a service after all that it depends on, and starts nothing once one has failed."""
    for model in (demo, live):
        assert model["services"]["deadman"]["command"] == ["appliance", "deadman"]
        assert started_before(model, "deadman") <= {"demo", "workers", "check"}
        for name in set(model["services"]) - {"demo", "workers", "check", "deadman"}:
            assert "deadman" in started_before(model, name), name
    assert live["services"]["postgres"]["depends_on"]["deadman"]["condition"] == "service_started"


def test_the_demo_and_a_real_dbtower_share_no_volume(demo, live):
    def names(model):
        mounts = (mount for service in model["services"].values() for mount in service.get("volumes", []))
        named = (mount["source"] for mount in mounts if mount["type"] == "volume" and "source" in mount)
        return {model["volumes"][name]["name"] for name in named}

    assert len(names(live)) == 3
    assert not names(demo) & names(live)


def test_the_layout_is_that_of_the_compose_file(demo):
    layout, services_ = Layout(), demo["services"]
    for field in fields(layout):
        if address := re.fullmatch(r"(?:http://)?([\w-]+):(\d+)", getattr(layout, field.name)):
            # The broker takes its port from the layout.
            usual = {"target": 6379 if field.name == "broker" else 5432}
            ports = [port["target"] for port in services_[address[1]].get("ports", [usual])]
            assert ports == [int(address[2])]
    assert services_["scheduler"]["volumes"][0]["target"] == layout.state
    assert ["--chown=lakehouse:lakehouse", "dags", layout.dags] in instructions(
        ROOT / "docker/airflow/Dockerfile", "COPY"
    )
    assert services_["demo-source"]["environment"]["POSTGRES_PASSWORD"] == DEMO_PASSWORD
    assert {compose.environment(demo, "check")[name] for name in PASSWORDS} == {DEMO_PASSWORD}


def test_odd_passwords_reach_each_server_as_the_cli_reads_them(live, env_file):
    written = read_env_file(env_file)
    for service, variable, setting in [
        ("postgres", "POSTGRES_PASSWORD", "LAKEHOUSE_POSTGRES_PASSWORD"),
        ("minio", "MINIO_ROOT_PASSWORD", "LAKEHOUSE_MINIO_PASSWORD"),
        ("metabase", "MB_DB_PASS", "LAKEHOUSE_METABASE_DB_PASSWORD"),
        *(("init", name, name) for name in PASSWORDS),
    ]:
        assert compose.environment(live, service)[variable] == written[setting] == f"{ODD_PASSWORD} {setting}"


def test_certificate_authorities_and_the_aws_profile_reach_those_who_need_them(live, tmp_path):
    files = {
        name: str(tmp_path / name) for name in ("AWS_CA_BUNDLE", "LAKEHOUSE_DATABASE_CA", "AWS_CONFIG_FILE")
    }
    settings = files | {"LAKEHOUSE_SOURCE_URL": SOURCE, "AWS_PROFILE": "dba"}
    model = compose.config(compose.write_env(tmp_path / ".env", settings))

    def mounted(service):
        mounts = model["services"][service]["volumes"]
        return {mount["source"]: mount["target"] for mount in mounts if mount.get("read_only")}

    [database_ca] = re.findall(r"sslrootcert=(\S+)", EXAMPLE)
    for service in ("check", "scheduler", "deadman", "provision"):
        env = compose.environment(model, service)
        authorities = {
            files["AWS_CA_BUNDLE"]: env["AWS_CA_BUNDLE"],
            files["LAKEHOUSE_DATABASE_CA"]: database_ca,
        }
        assert mounted(service).items() >= authorities.items()
        assert (mounted(service)[files["AWS_CONFIG_FILE"]], env["AWS_PROFILE"]) == (
            env["AWS_CONFIG_FILE"],
            "dba",
        )
    # At the pipeline's paths, and nothing that holds the pipeline's keys.
    assert mounted("metabase") == authorities
    assert not {"AWS_CA_BUNDLE", "AWS_CONFIG_FILE", "AWS_PROFILE"} & set(
        compose.environment(live, "scheduler")
    )


@pytest.mark.parametrize(
    ("folder", "setting", "read_only"),
    [("LAKEHOUSE_MODELS", "LAKEHOUSE_MODELS", True), ("LAKEHOUSE_BACKUP_DIR", "LAKEHOUSE_BACKUP_URL", False)],
)
def test_a_folder_of_the_host_is_mounted_where_its_setting_points(live, tmp_path, folder, setting, read_only):
    model = compose.config(compose.write_env(tmp_path / ".env", {folder: str(tmp_path)}))
    [mount] = [each for each in model["services"]["scheduler"]["volumes"] if each["source"] == str(tmp_path)]
    assert mount["target"] == compose.environment(model, "scheduler")[setting]
    assert mount.get("read_only", False) == read_only
    assert setting not in compose.environment(live, "scheduler")


def test_provisioning_does_not_wait_for_metabases_next_health_check(live):
    assert live["services"]["provision"]["depends_on"]["metabase"]["condition"] == "service_started"


def test_only_set_up_holds_the_superuser_and_the_logins(live):
    for name in ("airflow", "scheduler", "dag-processor", "deadman"):
        assert set(compose.environment(live, name)) & set(PASSWORDS) == {"LAKEHOUSE_MINIO_PASSWORD"}


def test_the_example_holds_every_setting_and_no_other():
    in_compose = set(re.findall(r"\$\{(LAKEHOUSE_\w+)", (ROOT / "docker-compose.yml").read_text("utf-8")))
    assert settings_in_code() | in_compose == IN_EXAMPLE


def test_compose_passes_on_every_setting_that_applies(live):
    outside = set(re.findall(r"^#(\w+)=", EXAMPLE.partition("Outside Compose only")[2], re.MULTILINE))
    # Compose itself turns this one into a mount.
    outside.add("LAKEHOUSE_BACKUP_DIR")
    assert settings_in_code() - outside == set(live["services"]["provision"]["environment"])
    for_set_up = {n for n in settings_in_code() if n in PASSWORDS or n.startswith(metabase_settings.PREFIX)}
    for name in ("scheduler", "dag-processor", "deadman"):
        assert settings_in_code() - outside - for_set_up <= set(live["services"][name]["environment"])


def test_every_copied_or_mounted_path_exists(demo):
    for dockerfile, build in builds(demo).items():
        for path in copied(dockerfile):
            assert Path(build["context"], path).exists(), f"{dockerfile} copies {path}"
    for service in demo["services"].values():
        assert all(Path(m["source"]).exists() for m in service.get("volumes", []) if m["type"] == "bind")


def test_the_image_is_built_from_the_whole_package_at_its_pinned_versions_and_nothing_else():
    dockerfile = ROOT / "docker/airflow/Dockerfile"
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    assert {*packages, project["project"]["readme"]} <= set(copied(dockerfile))
    rules = [line for line in (ROOT / ".dockerignore").read_text("utf-8").splitlines() if line[0] != "#"]
    assert rules[0] == "*"
    assert {rule[1:] for rule in rules if rule[0] == "!"} == set(copied(dockerfile))
    (install,) = (words for words in instructions(dockerfile, "RUN") if "/opt/venv/bin/pip" in words)
    assert install[-3:] == ["--constraint", "constraints.txt", ".[airflow]"]


def test_every_container_runs_a_program_that_the_image_has(demo):
    programs = {path.name for path in (ROOT / "docker/airflow/bin").iterdir()}
    for service in demo["services"].values():
        if service.get("build", {}).get("context") == str(ROOT):
            assert service["command"][0] in programs


def test_the_workflows_pass_actionlint_and_do_their_jobs():
    workflows = sorted((ROOT / ".github/workflows").glob("*.yml"))
    done = subprocess.run([services.program("actionlint"), *workflows], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    jobs = (job for path in workflows for job in yaml.safe_load(path.read_text("utf-8"))["jobs"].values())
    commands = "\n".join(step.get("run", "") for job in jobs for step in job["steps"])
    for expected in ("make test", "docker compose --profile demo up", "appliance smoke"):
        assert expected in commands
