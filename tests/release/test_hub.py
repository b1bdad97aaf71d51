"""Download, publish and load, with the real clients. One module, so that they share one process."""

import json
import shutil
import socket

import pytest

from cib_bench import InputError, SetupError
from cib_bench.formats.canonical import json_document, json_lines, sha256
from cib_bench.release.card import dataset_metadata, with_front_matter
from cib_bench.release.store import MANIFEST, Release, find_split
from cib_bench.release.submissions import SourceFile, read_submission
from tests.support.designs import ROOT, split_rows
from tests.support.evidence import perfect_evidence, read_rows, write_evidence
from tests.support.hub import Client, Hub, loaded, verified

REPO = "owner/name"
SMOKE = "data/routing/smoke.jsonl"
PAGES = {"LICENSE": b"MIT\n", "CITATION.cff": b"cff-version: 1.2.0\n", "docs/linked.md": b"# Linked\n"}


@pytest.fixture(scope="module")
def server():
    hub = Hub()
    yield hub
    hub.close()


@pytest.fixture(scope="module")
def client(server, tmp_path_factory):
    client = Client(server, tmp_path_factory.mktemp("client"))
    yield client
    client.close()


@pytest.fixture
def hub(server):
    server.reset()
    return server


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """A small release with each kind of data file, and two submissions to one split."""
    smoke, files = find_split("smoke"), {}
    for number in (1, 2):
        rows = [{**row, "run": {**row["run"], "id": f"run-{number}"}} for row in perfect_evidence()]
        source = write_evidence(tmp_path_factory.mktemp("evidence") / "evidence.jsonl", rows)
        submission = read_submission([SourceFile.read(source)], {smoke.checksum: smoke}, "scripted")
        files[submission.source_path] = submission.compressed()
        files[submission.outcomes_path] = json_lines(submission.outcomes())
    return {
        **files,
        SMOKE: smoke.path.read_bytes(),
        "data/routing/core.jsonl": json_lines(split_rows("core")[:3]),
        "data/archive/routing/smoke@0123456789ab.jsonl": json_lines(split_rows("smoke")[:2]),
    }


def release_of(data, version="1.0.0"):
    files = {**data, ".huggingface.yaml": dataset_metadata(list(data))}
    checksums = {path: {"rows": None, "bytes": len(file), "sha256": sha256(file)} for path, file in files.items()}
    return {**files, MANIFEST: json_document({"format": "cib-release/1", "version": version, "files": checksums})}


def clone_of(data, version="1.0.0"):
    readme = with_front_matter("# Card\n\n[A page](docs/linked.md#top), [code](cib.py), [up](docs/../.env)\n", [*data])
    return {**release_of(data, version), **PAGES, "README.md": readme.encode()}


def write(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return folder


def files_in(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def writes(hub):
    return [
        request for request in hub.requests if any(step in request for step in ("/preupload/", "/commit/", "/tag/"))
    ]


@pytest.fixture
def published(hub, data):
    repository = hub.create(REPO)
    repository.commit(clone_of(data), tag="v1.0.0")
    return repository


@pytest.fixture
def publish(client, hub, data, tmp_path):
    write(tmp_path / "clone", clone_of(data))
    return lambda *flags: client.cib("publish", "--repo", REPO, "--release", "clone", *flags)


def test_the_clients_process_can_reach_only_the_hub(client):
    with socket.create_server(("127.0.0.1", 0)) as other:
        with pytest.raises(AssertionError, match="tried to reach"):
            client.call(socket.create_connection, other.getsockname())
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()


@pytest.mark.slow
def test_every_config_and_split_of_the_repository_loads_with_the_same_features(client, tmp_path):
    release, clone = Release.open(), tmp_path / "clone"
    write(clone, {path: release.read(path) for path in release.manifest.files})
    shutil.copy(ROOT / "README.md", clone)
    for config in ("routing", "hierarchy", "lifecycle", "outcomes"):
        for split, paths in release.splits(config).items():
            rows, features = client.call(loaded, str(clone), config, split=split)
            blank = dict.fromkeys(features)
            assert rows == [blank | row for path in paths for row in read_rows(clone / path)]
            assert (rows, features) == client.call(verified, split, config)
    assert len(client.call(loaded, str(clone), split="core")[0]) == 432


def test_a_published_release_loads_at_its_tag_after_main_has_moved(client, hub, publish, data):
    assert publish().returncode == 0
    hub.repositories[REPO].commit(clone_of({**data, SMOKE: json_lines(split_rows("smoke")[:1])}, "2.0.0"))
    for config, count in {"routing": 6, "outcomes": 12}.items():
        dataset = client.call(loaded, REPO, config, split="smoke", revision="v1.0.0")
        assert len(dataset[0]) == count
        assert dataset == client.call(verified, "smoke", config, repo=REPO, revision="v1.0.0")
    assert len(client.call(verified, "smoke", repo=REPO)[0]) == 1
    assert len(client.call(verified, "smoke@0123456789ab", repo=REPO)[0]) == 2


def test_load_split_refuses_what_the_hub_damaged_or_lacks(client, published):
    with pytest.raises(SetupError, match=r"one of its tags: v1\.0\.0"):
        client.call(verified, "smoke", repo=REPO, revision="v9")
    published.files()[SMOKE] = b"{}\n"
    with pytest.raises(InputError, match=f"{REPO}@.*/{SMOKE}: fails its checksum"):
        client.call(verified, "smoke", repo=REPO)


def test_a_download_is_the_verified_files_and_verify_can_use_it(client, published, data, tmp_path):
    done = client.cib("download", "--repo", REPO, "--revision", "v1.0.0")
    assert done.returncode == 0, done.stderr
    assert "--release name-1.0.0" in done.stdout
    assert files_in(tmp_path / "name-1.0.0") == release_of(data)
    evidence = write_evidence(tmp_path / "evidence.jsonl", perfect_evidence())
    assert client.cib("verify", evidence, "--split", "smoke", "--release", "name-1.0.0").returncode == 0
    assert len(client.call(loaded, "./name-1.0.0", "outcomes", split="smoke")[0]) == 12
    assert "already in" in client.cib("download", "--repo", REPO).stdout


def test_a_push_during_a_download_does_not_mix_releases(client, hub, published, data, tmp_path):
    hub.faults["GET .*checksums"] = [lambda: published.commit(release_of({SMOKE: b"{}\n"}, "2.0.0"))]
    assert client.cib("download", "--repo", REPO, "--output-dir", ".").returncode == 0
    assert files_in(tmp_path) == release_of(data)


@pytest.mark.parametrize(
    ("request_", "faults", "message"),
    [
        ("GET .*/smoke.jsonl", [b"x" * 8649], f"{SMOKE}: fails its checksum"),
        ("GET .*/smoke.jsonl", [b"short"], "Fix: "),
        ("GET .*/smoke.jsonl", ["cut"] * 6, "was dropped"),
        ("HEAD .*/smoke.jsonl", [401], "HTTP 401"),
        ("HEAD .*/smoke.jsonl", [403], "HTTP 403"),
        ("GET /api/", ["drop"], "was dropped"),
        ("GET /api/", [503], "try again later"),
        ("GET /api/", [b"<html>Sign in to this network</html>"], "not a Hub"),
    ],
)
def test_a_failed_download_keeps_nothing_and_the_next_succeeds(
    client, hub, published, data, tmp_path, request_, faults, message
):
    before = files_in(client.home)
    hub.faults[request_] = list(faults)
    done = client.cib("download", "--repo", REPO)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert not list(tmp_path.iterdir())
    assert files_in(client.home) == before
    assert client.cib("download", "--repo", REPO).returncode == 0
    assert files_in(tmp_path / "name-1.0.0") == release_of(data)


def test_a_download_outlasts_one_dropped_connection(client, hub, published, data, tmp_path):
    hub.faults["GET .*/smoke.jsonl"] = ["cut"]
    assert client.cib("download", "--repo", REPO).returncode == 0
    assert files_in(tmp_path / "name-1.0.0") == release_of(data)


@pytest.mark.parametrize("fault", ["other files", "damaged", "other version"])
def test_a_download_leaves_an_existing_folder_alone(client, published, data, tmp_path, fault):
    held = {
        "other files": {"notes.txt": b"mine"},
        "damaged": {**release_of(data), SMOKE: b"edited"},
        "other version": release_of(data, "0.9.0"),
    }[fault]
    done = client.cib("download", "--repo", REPO, "--output-dir", write(tmp_path / "mine", held))
    assert done.returncode == 2
    assert "another --output-dir" in done.stderr
    assert files_in(tmp_path / "mine") == held


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--repo", "owner/other"], "has no dataset owner/other (HTTP 404)\nFix: check the name"),
        (["--repo", REPO, "--revision", "1.0.0"], "commit '1.0.0'\nFix: choose one of its tags: v1.0.0"),
        (["--repo", "name"], "OWNER/NAME"),
        (["--repo", "datasets/owner/name"], "OWNER/NAME"),
    ],
)
def test_a_wrong_name_or_tag_gets_a_fix(client, published, flags, message):
    done = client.cib("download", *flags)
    assert done.returncode == 2
    assert message in done.stderr


@pytest.mark.parametrize("path", [MANIFEST, SMOKE])
def test_a_repository_that_lacks_a_file_is_no_release(client, published, path):
    del published.files()[path]
    assert f"{path}: the file is missing" in client.cib("download", "--repo", REPO).stderr


@pytest.mark.parametrize("command", ["download", "publish"])
def test_a_refused_token_and_an_unreachable_hub_get_a_fix(client, hub, published, publish, command):
    attempt = publish if command == "publish" else lambda: client.cib("download", "--repo", REPO)
    hub.token = "another"
    refused = attempt()
    with hub.down():
        unreachable = attempt()
    assert refused.returncode == unreachable.returncode == 2
    assert "(HTTP 401)\nFix: check the name, then run `hf auth login`" in refused.stderr
    assert "cannot be reached" in unreachable.stderr
    assert "HF_ENDPOINT" in unreachable.stderr


def test_publish_sends_only_the_allow_list_in_one_tagged_commit(hub, publish, data, tmp_path):
    write(tmp_path / "clone", dict.fromkeys([".env", "cib.py", "docs/unlinked.md", "data/routing/stray.jsonl"], b"x"))
    done = publish()
    assert done.returncode == 0, done.stderr
    repository = hub.repositories[REPO]
    first, second = repository.commits
    assert repository.tags == {"v1.0.0": second}
    assert repository.files() == {**repository.files(first), **clone_of(data)}


def test_a_page_that_links_out_of_the_folder_is_left_out(publish, tmp_path):
    page = tmp_path / "clone/docs/linked.md"
    page.symlink_to(page.rename(tmp_path / "private.md"))
    done = publish("--dry-run")
    assert "docs/linked.md" in done.stderr
    assert "docs/linked.md" not in done.stdout


def test_a_dry_run_lists_the_files_and_asks_the_hub_nothing(hub, publish, data):
    done = publish("--dry-run")
    assert done.returncode == 0
    assert [line.split()[1] for line in done.stdout.splitlines()[1:-1]] == sorted(clone_of(data))
    assert hub.requests == []


def test_the_repositorys_own_release_is_fit_to_publish(client, hub):
    done = client.cib("publish", "--repo", REPO, "--dry-run")
    assert done.returncode == 0, done.stderr


def test_a_new_version_deletes_the_data_it_lacks_and_leaves_the_old_tag(published, publish, data, tmp_path):
    old = published.head
    published.commit({**published.files(), "NOTES.md": b"theirs"})
    write(tmp_path / "clone", new := clone_of({SMOKE: data[SMOKE]}, "1.1.0"))
    assert "Deleted data/routing/core.jsonl" in publish().stdout
    assert published.files("v1.1.0") == {**new, "NOTES.md": b"theirs"}
    assert published.tags["v1.0.0"] == old


@pytest.mark.parametrize(
    ("tag", "message"), [("v1.0.0", "never moved"), ("v1.10.0", "would undo"), (None, "holds another dataset")]
)
def test_publish_refuses_before_it_uploads(hub, publish, tag, message):
    hub.create(REPO).commit({"data/train.csv": b"x"}, tag)
    done = publish()
    assert done.returncode == 2
    assert message in done.stderr
    assert writes(hub) == []


@pytest.mark.parametrize("step", ["commit", "tag"])
def test_publish_can_be_run_again_after_a_dropped_connection(hub, publish, step):
    hub.faults[f"POST .*/{step}/"] = ["drop"]
    assert "was dropped" in publish().stderr
    repository = hub.repositories[REPO]
    assert not repository.tags
    assert publish().returncode == 0
    assert (len(repository.commits), repository.tags) == (2, {"v1.0.0": repository.head})


def test_a_commit_that_lost_a_file_is_not_tagged(hub, publish):
    hub.create(REPO).ignored = (SMOKE,)
    assert f"did not take {SMOKE}" in publish().stderr
    assert not hub.repositories[REPO].tags


def test_a_card_that_the_hub_rejects_is_named(hub, publish):
    hub.faults["validate-yaml"] = [400]
    assert "error: README.md: " in publish().stderr


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
def test_a_damaged_or_leaking_release_is_not_published(hub, publish, data, tmp_path, flags):
    write(tmp_path / "clone", {SMOKE: b"edited"})
    assert "fails its checksum" in publish(*flags).stderr
    path = next(path for path in data if path.startswith("data/outcomes/"))
    rows = [{**json.loads(line), "model": "/home/someone/model"} for line in data[path].splitlines()]
    write(tmp_path / "clone", clone_of({**data, path: json_lines(rows)}))
    assert "a local path" in publish(*flags).stderr
    assert hub.requests == []
