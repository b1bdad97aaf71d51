from cib_bench.release.build import release_files
from tests.support.designs import ROOT


def test_the_committed_release_is_what_the_generators_give():
    assert [path for path, content in release_files().items() if (ROOT / path).read_bytes() != content] == []
