import copy
import pickle
import shutil

import gymnasium as gym
import networkx as nx
import pytest

from gym_gcp import GraphSet, generate
from gym_gcp.graphs.splitting import fingerprint


def write_path(path, size):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"p edge {size} {size - 1}\n" + "".join(f"e {v} {v + 1}\n" for v in range(1, size)))


def sizes(graphs):
    return [graph.num_vertices for graph in graphs]


@pytest.fixture
def folder(tmp_path):
    for size in range(10, 30):
        write_path(tmp_path / "mine[1]" / ("more" if size >= 25 else "") / f"{size}.col", size)
    write_path(tmp_path / "mine[1]/.hidden/5.col", 5)
    return tmp_path / "mine[1]"


def test_a_folder_is_read_in_order_with_its_subfolders(folder):
    graphs = GraphSet(folder)
    assert (graphs.name, sizes(graphs)) == ("mine[1]", list(range(10, 30)))
    assert (graphs[0].name, graphs[-1].name, sizes(graphs[1:3])) == ("10", "more/29", [11, 12])


@pytest.mark.parametrize("kind", [str, lambda path: path])
@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("*.col", range(10, 25)), ("**/2?.col", range(20, 30)), ("**", range(10, 30)), ("m*", range(25, 30))],
)
def test_patterns(folder, kind, pattern, expected):
    graphs = GraphSet(kind(folder / pattern))
    assert (graphs.name, sizes(graphs)) == (f"mine[1]/{pattern}", list(expected))


@pytest.mark.parametrize("name", ["a[1].col", "a*.col"])
def test_an_existing_file_is_never_a_pattern(tmp_path, name):
    write_path(tmp_path / name, 3)
    write_path(tmp_path / "a1.col", 4)
    assert sizes(GraphSet(tmp_path / name)) == [3]
    assert gym.make("GraphColoring-OneWay-v0", graphs=str(tmp_path / name)).max_vertices == 3


def test_a_list_may_mix_graphs_files_and_sets(tmp_path, folder):
    (tmp_path / "two.g6").write_text("Bw\nC~\n")
    graphs = GraphSet([nx.path_graph(2), tmp_path / "two.g6", GraphSet(folder / "more")], name="all")
    assert (graphs.name, sizes(graphs)) == ("all", [2, 3, 4, *range(25, 30)])
    assert copy.deepcopy(graphs) is graphs and sizes(pickle.loads(pickle.dumps(graphs))) == sizes(graphs)
    with pytest.raises(AttributeError):
        graphs.name = "other"


def test_a_damaged_file_or_a_broken_link_is_named_and_not_left_out(folder):
    (path := folder / "more/27.col").write_bytes(path.read_bytes()[:20])
    with pytest.raises(ValueError, match=r"more/27\.col: "):
        GraphSet(folder)
    path.unlink()
    path.symlink_to("moved.col")
    for source in (folder, folder / "**/*.col"):
        with pytest.raises(FileNotFoundError, match=r"more/27\.col"):
            GraphSet(source)


def test_bad_sources_are_refused(tmp_path, folder):
    (folder / "notes.txt").write_text("my graphs\n")
    (tmp_path / "empty").mkdir()
    for source, error, message in [
        (folder, ValueError, "notes.txt does not end in '.col'"),
        (folder / "*", ValueError, "notes.txt does not end in '.col'"),
        (folder / "*.gml", FileNotFoundError, "no file matches"),
        (tmp_path / "missing", FileNotFoundError, "no such graph file"),
        (tmp_path / "empty", ValueError, "has no files"),
        ([], ValueError, "at least one graph"),
        ("er:n=9,p=0.5", ValueError, "gym_gcp.generate"),
        ([3], TypeError, "cannot use a int"),
    ]:
        with pytest.raises(error, match=message):
            GraphSet(source)
    assert len(GraphSet(folder / "**/*.col")) == 20


def test_the_split_is_pinned_and_ignores_location_and_order(tmp_path, folder):
    split = GraphSet(folder).split()
    assert (len(split.train), sizes(split.validation), sizes(split.test)) == (16, [24, 26], [10, 20])
    for other in GraphSet(shutil.copytree(folder, tmp_path / "elsewhere")), GraphSet(GraphSet(folder)[::-1]):
        assert [sorted(sizes(part)) for part in other.split()] == list(map(sizes, split))
    assert sizes(GraphSet(folder).split(seed=1).test) != sizes(split.test)


def test_a_part_is_that_of_the_split_and_the_test_part_ignores_validation(folder):
    graphs = GraphSet(folder)
    for name, part in graphs.split(0.2, 0.3, 5)._asdict().items():
        assert list(graphs.part(name, 0.2, 0.3, 5)) == list(part) and part.name == f"mine[1] ({name})"
    assert list(graphs.part("test", validation=0)) == list(graphs.split(validation=0.5).test)
    assert len(graphs.part("train", validation=0, test=0)) == 20


@pytest.mark.parametrize("seed", range(5))
def test_identical_graphs_stay_together(seed):
    split = GraphSet(generate("er:n=12,p=0.4", 10) + generate("er:n=12,p=0.4", 7)).split(0.3, 0.3, seed)
    assert sum(map(len, split)) == 17
    assert [len(set(map(fingerprint, part))) for part in split] == [4, 3, 3]


@pytest.mark.parametrize(
    ("count", "arguments", "message"),
    [
        (2, {}, "too few different graphs"),
        (9, {"test": 0}, "test part of graphs would be empty"),
        (9, {"validation": 0.5, "test": 0.5}, "no graphs to train on"),
        (9, {"validation": -0.1}, "validation must be"),
        (9, {"seed": None}, "seed must be"),
    ],
)
def test_an_empty_side_is_refused(count, arguments, message):
    with pytest.raises(ValueError, match=message):
        GraphSet(generate("er:n=12,p=0.4", count)).split(**arguments)


def test_environments_take_sets_folders_and_patterns(folder):
    for graphs, largest in (GraphSet(folder), 29), (folder, 29), (str(folder / "*.col"), 24):
        assert gym.make("GraphColoring-OneWay-v0", graphs=graphs).max_vertices == largest
        assert gym.make_vec("GraphColoring-OneWay-v0", 2, graphs=[graphs]).single.max_vertices == largest


def test_a_large_folder_does_not_log_every_header(tmp_path, caplog):
    for index in range(10):
        (tmp_path / f"{index}.csv").write_text("source,target\n1,2\n2,3\n")
    assert [graph.num_edges for graph in GraphSet(tmp_path)] == [2] * 10
    assert caplog.messages[2:] == [
        f"{tmp_path / '2.csv'}: skipped line 1 as a header: 'source,target'",
        "lines skipped as headers in the other files: 7",
    ]


@pytest.mark.parametrize("name", ["exam {}", "{}"])
def test_sorting_a_file_s_rows_or_swapping_its_columns_keeps_its_part(tmp_path, name):
    splits = []
    for kind, rearrange in {"plain": list, "sorted": sorted, "swapped": lambda rows: [r[::-1] for r in rows]}.items():
        (tmp_path / kind).mkdir()
        for index, graph in enumerate(generate("er:n=15,p=0.4", 12)):
            rows = rearrange([[name.format(end) for end in edge] for edge in graph.edges.tolist()[::-1]])
            (tmp_path / kind / f"{index}.csv").write_text("\n".join(map(",".join, [("source", "target"), *rows])))
        parts = GraphSet(tmp_path / kind).split(0.25, 0.25)
        splits.append([{graph.name: fingerprint(graph) for graph in part} for part in parts])
    assert splits[0] == splits[1] == splits[2]
    assert [len(set(part.values())) for part in splits[0]] == [6, 3, 3]


def test_an_environment_says_where_the_reader_s_options_go(tmp_path):
    (tmp_path / "a.txt").write_text("x y\na b\n")
    with pytest.raises(ValueError, match=r"GraphSet.*header=True"):
        gym.make("GraphColoring-OneWay-v0", graphs=tmp_path)
