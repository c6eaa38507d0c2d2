import csv
import functools
import hashlib
import http.server
import pickle
import threading
from collections import defaultdict

import pytest

from gym_gcp import color, load_dataset, read_graph
from gym_gcp.graphs import datasets
from gym_gcp.graphs.datasets import Entry, catalog, find_local

TRIANGLE = b"p edge 3 3\ne 1 2\ne 2 3\ne 1 3\n"


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Serve a file from this machine, and list it in the catalog as the graph "sample"."""
    served = tmp_path / "served"
    served.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served)
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.delenv("GYM_GCP_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(datasets, "user_cache_path", lambda _: tmp_path / "cache")

    def publish(content, name="sample.col"):
        (served / name).write_bytes(content)
        url = f"http://127.0.0.1:{server.server_port}/{name}"
        monkeypatch.setitem(
            catalog(), "sample", Entry("sample", 3, 3, 3, True, url, hashlib.sha256(content).hexdigest())
        )
        return served / name

    yield publish
    server.shutdown()
    server.server_close()


def test_a_download_is_kept(publish):
    file = publish(TRIANGLE)
    assert load_dataset("sample").num_edges == 3
    file.unlink()
    assert load_dataset("sample").num_edges == 3


def test_a_damaged_copy_is_fetched_again(publish, tmp_path):
    publish(TRIANGLE)
    load_dataset("sample")
    (tmp_path / "cache/graphs/sample.col").write_text("p edge")
    assert load_dataset("sample").num_edges == 3


def test_a_changed_download_is_refused_and_not_kept(publish, tmp_path):
    publish(TRIANGLE).write_bytes(b"c changed\n" + TRIANGLE)
    with pytest.raises(ValueError, match="SHA-256"):
        load_dataset("sample")
    assert not list(tmp_path.glob("cache/**/*.col"))


def test_a_failed_download_says_how_to_work_offline(publish):
    publish(TRIANGLE).unlink()
    with pytest.raises(OSError, match=r"cannot download sample.*GYM_GCP_DATA"):
        load_dataset("sample")


def test_planetoid_files_are_read(publish):
    publish(pickle.dumps(defaultdict(list, {0: [1, 2, 0], 1: [2, 2], 2: []}), 2), "ind.sample.graph")
    assert load_dataset("sample").edges.tolist() == [[0, 1], [0, 2], [1, 2]]


def test_the_data_folder_comes_first_and_is_checked(publish, tmp_path, monkeypatch):
    publish(TRIANGLE).unlink()
    local = tmp_path / "data/deep/sample.edges"
    local.parent.mkdir(parents=True)
    monkeypatch.setenv("GYM_GCP_DATA", str(tmp_path / "data"))
    local.write_text("a b\nb c\nc a\n")
    assert list(load_dataset("sample").labels) == ["a", "b", "c"]
    local.write_text("a b\n")
    with pytest.raises(ValueError, match="but sample has 3 and 3"):
        load_dataset("sample")


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(ValueError, match="did you mean cora"):
        load_dataset("Cora")


@pytest.mark.parametrize("name", ["karate", "lesmis", "myciel4", "queen6_6"])
def test_graphs_that_need_no_file_have_their_listed_facts(name):
    graph, entry = load_dataset(name), catalog()[name]
    result = color(graph, "cp_sat", time_limit=100)
    assert (graph.num_vertices, graph.num_edges, result.num_colors, result.optimal) == entry[1:5]


def test_the_catalog_agrees_with_the_published_files(data):
    with (data / "dimacs.csv").open() as file:
        for row in csv.DictReader(file):
            entry = catalog()[row["name"]]
            assert (entry.best_known, entry.url, entry.sha256) == (int(row["best_known"]), row["url"], row["sha256"])
    local = [name for name in catalog() if find_local(name)]
    assert len(local) >= 112
    for name in local:
        graph = load_dataset(name)  # checks the counts
        if name.startswith(("myciel", "queen")):
            assert graph.edges.tolist() == read_graph(find_local(name)).edges.tolist()
