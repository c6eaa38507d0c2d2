import json
import random

import numpy as np
import pandas as pd
import pytest
from graphs.io.fuzzer import mutated
from scipy import io, sparse
from typer.testing import CliRunner

from gym_gcp import Graph, problems, read_graph
from gym_gcp.cli import app

EXAMS = {("Art", "Law"), ("Law", "Music")}
BANNER = "%%MatrixMarket matrix"
NUMBERED = {(1, 2), (2, 3)}


def read(tmp_path, content, problem, name="file.csv", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    graph = problems.read_problem(tmp_path / name, problem, **options)
    return {tuple(sorted((graph.labels[u], graph.labels[v]))) for u, v in graph.edges}


@pytest.mark.parametrize(
    ("content", "problem", "options", "edges"),
    [
        ("student,exam\nAda,Art\nAda,Law\nBo,Law\nBo,Music\n", "groups", {}, EXAMS),
        ("Course Code;Term;Student ID\nArt;1;7\nLaw;1;7\nLaw;2;8\nMusic;1;8\n", "groups", {}, EXAMS),
        ("Ada,Art\nAda,Law\nBo,Law\nBo,Music\n", "groups", {}, EXAMS),
        ("Matrikel,Fach\n1,Art\n1,Law\n2,Law\n2,Music\n", "groups", {}, EXAMS),
        ("a,b,c\nArt,x,1\nLaw,x,1\nLaw,x,2\nMusic,y,2\n", "groups", {"columns": ("c", "a")}, EXAMS),
        ("Art,Law\nLaw,Music\nMusic,\nLaw,\n", "groups", {}, EXAMS),
        ("Ada,Art,Law\nBo,Law,Music\nCy,Art\n", "groups", {"format": "adjacency"}, EXAMS),
        ("Spring term\nstudent,exam\nAda,Art\nAda,Law\nBo,Law\nBo,Music\n", "groups", {}, EXAMS),
        ('student,exams\nAda,"Art, Law"\nBo,Law;Music\n', "groups", {"format": "adjacency"}, EXAMS),
        ("student,Art,Law,Music\nAda,1,1,0\nBo,,1,1\n", "groups", {}, EXAMS),
        (",id,x1,y1,x2,y2\n0,a,0,0,2,2\n1,b,0,2,2,0\n", "segments", {}, {(0, 1)}),
        ("student,exam\n1,1\n1,2\n2,2\n2,3\n", "groups", {}, NUMBERED),
        ("0001 0002 \n0002 0003 \n", "groups", {"name": "a.stu"}, {("0001", "0002"), ("0002", "0003")}),
        ("XI\n(0.5+0j)\nZI\n(-1e-05-0j)\nIZ\n1\n", "pauli", {}, {("XI", "ZI")}),
        ("term,coefficient\nXX,0.5\nYY,-1\n", "pauli", {}, {("XX", "YY")}),
        ("# H\n0.5 * XX + 1j * YY\n- 2 ZI\n", "pauli", {"commutation": "general"}, {("XX", "ZI"), ("YY", "ZI")}),
        ("0 0 2 2\n0 2 2 0\n5 5 6 6\n", "segments", {}, {(0, 1)}),
        ("x1;x2;y1;y2\n0;2;0;2,5\n0;2;2;0\n", "segments", {}, {(0, 1)}),
        ("source,target\na,b\nb,c\n", "edges", {}, {(("a", "b"), ("b", "c"))}),
        ("source,target\na,b\nb,c\n", "distance", {}, {("a", "b"), ("b", "c"), ("a", "c")}),
    ],
)
def test_a_file_as_people_save_it(tmp_path, content, problem, options, edges):
    for saved in (content, content.rstrip("\n"), "\ufeff" + content.replace("\n", "\r\n") + "\r\n"):
        assert read(tmp_path, saved, problem, **options) == edges
    assert read(tmp_path, content.encode("utf-16"), problem, encoding="utf-16", **options) == edges


@pytest.mark.parametrize(
    ("content", "problem", "options", "message"),
    [
        ("1,1\n1,2\n2,2\n2,3\n3,1\n", "groups", {}, 'format="edges".*format="toronto"'),
        ("Ada,Art,Law\nBo,Law,Music\nCy,Art\n", "groups", {}, 'format="adjacency".*format="toronto"'),
        ("Name,Fach\nAda,Art\nAda,Law\n", "groups", {}, "may be a header.*header=True"),
        ("student,exam\nAda,Art\nAda,\n", "groups", {}, "line 3 needs a group and an item"),
        ('student,exams\nAda,"Art, Law"\nBo,Law\n', "groups", {}, "line 2 may have several items"),
        ('student,exams\nAda,"Art, Law"\nBo,"Law, Music"\n', "groups", {}, 'several items.*format="adjacency"'),
        ("student,exam\na,Art\na,Law\nTotal,2\n", "groups", {}, "line 4 may be a total"),
        ("student,exam\na,Art\nstudent,exam\na,Law\n", "groups", {}, "line 3 may be a total or a second header"),
        ("student,exam\na,Math\nb,Math\nb,Law\nc,math\n", "groups", {}, "line 5 has 'math'"),
        ("m,x\nx,l,k\n", "groups", {}, 'format="toronto"'),
        ("XQ\nZI\n", "pauli", {}, "line 1 has 'XQ'"),
        ("X,Y,Z\nZ,I,X\n", "pauli", {}, "one term or several"),
        ("0,1,2,3\n0,0,2,2\n", "segments", {}, "column numbers.*header=True"),
        ("student,exam\n", "groups", {}, "no rows below"),
        ("", "groups", {}, "no rows"),
        ("XX\nXQ\n", "pauli", {}, "line 2 has 'XQ'"),
        ("xx\nXX\n", "pauli", {}, "line 1 has 'xx'"),
        ("XX\nXXX\n", "pauli", {}, "line 2 has 3 letters"),
        ("0.5 [X0 Y1]\n", "pauli", {}, "a letter for every qubit"),
        ("XX\n", "pauli", {"columns": (0, 1)}, "columns does not apply"),
        ("0 0 1 1\n0 0 1\n", "segments", {}, "line 2 must have just the four"),
        ("0 0 1 1\n0 0 1 nan\n", "segments", {}, "line 2 has 'nan'"),
        ("0 0 1 1\n", "segments", {"distance": 3}, "distance applies only"),
        ("1 2\n", "columns", {}, "does not begin with %%MatrixMarket"),
        ("1 2\n", "columns", {"name": "j.npy"}, "is not a matrix"),
        ("1 2\n", "columns", {"name": "j.mtx.gz"}, r"j\.mtx\.gz: it cannot be unpacked"),
        (f"{BANNER} coordinate real general\n2 2 1\n1 1 1\0\n", "columns", {}, "NUL byte"),
        (f"{BANNER} coordinate real general\n{10**12} 2 1\n1 1 1\n", "columns", {}, "over the limit"),
        (f"{BANNER} array real symmetric\n1 2\n1\n1\n", "columns", {}, "must be square"),
        (f"{BANNER} array real skew-symmetric\n1 1\n1\n", "columns", {}, "fewer entries"),
    ],
)
def test_an_unclear_file_is_refused(tmp_path, content, problem, options, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, content, problem, **options)


def test_matrices_and_workbooks(tmp_path):
    matrix = sparse.csr_array(np.array([[1.0, 1, 0], [0, 1, 1]]))
    io.mmwrite(tmp_path / "j.mtx", matrix)
    sparse.save_npz(tmp_path / "j.npz", matrix)
    np.save(tmp_path / "j.npy", matrix.toarray())
    for name in ("j.mtx", "j.npz", "j.npy"):
        assert problems.read_problem(tmp_path / name, "columns").edges.tolist() == [[0, 1], [1, 2]]
    pd.DataFrame({"student": [1, 1], "exam": ["Art", "Law"]}).to_excel(tmp_path / "e.xlsx", index=False)
    assert problems.read_problem(tmp_path / "e.xlsx", "groups").labels == ["Art", "Law"]


def test_matrices_that_scipy_s_parser_cannot_take_as_they_are(tmp_path):
    assert read(tmp_path, f"{BANNER} coordinate real general\n1 2 2\n1 1 1\n1 2 1 ", "columns") == {(0, 1)}
    (path := tmp_path / "j.mtx").write_text(f"{BANNER} array real general\n0 3\n")
    assert problems.read_problem(path, "columns").num_vertices == 3
    path.write_text(f"{BANNER} array real general\n0 0\n")
    assert read_graph(path).num_vertices == 0


@pytest.mark.parametrize(
    ("problem", "content"),
    [
        ("groups", "student,exam\nAda,Art\nAda,Law\nBo,Law\n"),
        ("groups", "student,Art,Law,Music\nAda,1,1,0\nBo,,1,1\n"),
        ("pauli", "# H\n0.5 * XX + 1j * YY\n- 2 ZI\n"),
        ("segments", "x1;x2;y1;y2\n0;2;0;2,5\n0;2;2;0\n"),
        ("columns", f"{BANNER} coordinate real general\n2 3 3\n1 1 1.5\n1 2 2\n2 3 1\n"),
        ("columns", f"{BANNER} array real symmetric\n2 2\n1\n0\n1\n"),
    ],
)
def test_a_mutated_file_gives_a_graph_or_a_clear_error(tmp_path, problem, content, thorough):
    generator, path, refused = random.Random(0), tmp_path / "file.txt", 0
    for _ in range(count := 20_000 if thorough else 150):
        path.write_bytes(mutated(content.encode(), [content.encode()], generator))
        try:
            graph = problems.read_problem(path, problem)
        except ValueError as error:
            assert str(error).startswith(f"{path}: ") and len(str(error)) < 1600
            refused += 1
        else:
            Graph(graph.indptr, graph.indices, graph.labels)  # checks every index
        path.unlink()
    assert 0 < refused < count


def test_the_command_line(tmp_path):
    (tmp_path / "h.txt").write_text("XX\nYY\nZZ\n")
    for options, count in (([], 3), (["--commutation", "general"], 1)):
        arguments = ["color", str(tmp_path / "h.txt"), "--problem", "pauli", "--json", *options]
        answer = json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)
        assert (answer["num_colors"], answer["input"]["format"]) == (count, "pauli")
