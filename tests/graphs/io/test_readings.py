"""A table gives the graph that it means, or a refusal whose advice leads to that graph."""

import bz2
import csv
import json
import lzma
import pickle
import shlex
import zipfile
from compression import zstd
from pathlib import Path

import pandas as pd
import pytest
from graphs.io.advice import read_or_follow, spelled
from typer.testing import CliRunner

from gym_gcp import read_graph, read_graphs
from gym_gcp.cli import app

INPUTS = Path(__file__).with_name("inputs")
EXPECTED = list(csv.DictReader((INPUTS / "expected.csv").read_text().splitlines()))
PATH, NUMBERS, TRIANGLE = "a-b b-c", "1-2 2-3", "a-b a-c b-c"

ORDINARY = [
    ("a b\n", "a-b"),
    ("1 7 1000\n1 7 1060\n2 8 1090\n", "1-7 2-8"),
    ('{"nodes": [{"id": "e\u0301"}, {"id": "a"}], "links": [{"source": "a", "target": "\xe9"}]}', "a-\xe9"),
    ("0,1\n1,2\n2,0\n", "0-1 0-2 1-2"),
    ("0,1\n1,a\na,b\n", "0-1 1-a a-b"),
    ("0,1\na,b\nb,c\n", PATH),
    ("0,1,2\na,b,0.5\nb,c,1.5\n", PATH),
    (",0,1\n0,1,2\n1,2,3\n", NUMBERS),
    ("1 2 5\n2 3 7\n3 1 2\n", "1-2 1-3 2-3"),
    ("1,2,5\n2,3,7\n3,4,0\n", "1-2 2-3 3-4"),
    ("0 1 2\n0 2 5\n0 3 1\n", "0-1 0-2 0-3"),
    ("a b 1.5\nc d 2\n", "a-b c-d"),
    ("a,1\nb,2\n", "1-a 2-b"),
    ("a,b\nb,A\nA,Bo\nBo,BO\n", "A-Bo A-b BO-Bo a-b"),
    ("u,v\na,b\nb,c\n", PATH),
    ("Source,Target,Type,Id,Weight\na,b,Undirected,0,1\nb,c,Undirected,1,1\n", PATH),
    ("source,target,key\na,b,0\na,b,1\nb,c,0\n", PATH),
    ("protein1 protein2 score\na b 150\nb c 900\n", PATH),
    ("sep=;\nfrom;to\na;b\nb;c\n", PATH),
    ("Details,,Values\nsource,target,weight\na,b,1\nb,c,2\n", PATH),
    ("My graph\n1 2\n2 3\n", NUMBERS),
    ("# id source target\n7 1 2\n8 2 3\n", NUMBERS),
    ('# a 5" screen, "open\na,b\nb,c\n', PATH),
    ("1 2\n#2 5\n2 3\n", NUMBERS),
    ('"","from","to"\n"1","a","b"\n"2","b","c"\n', PATH),
    ("\t0\t1\n0\t5\t6\n1\t6\t7\n2\t7\t8\n", "5-6 6-7 7-8"),
    ("Smith, J\tDoe, A\nDoe, A\tRoe, B\n", "Doe, A-Roe, B Doe, A-Smith, J"),
    ("New\u00a0York Ohio\nOhio Utah\n", "New\u00a0York-Ohio Ohio-Utah"),
    ("GO:1 GO:2\nGO:2 GO:3\n", "GO:1-GO:2 GO:2-GO:3"),
    ("10:30,11:00\n11:00,12:15\n", "10:30-11:00 11:00-12:15"),
    ('"say ""hi""",b\nb,c\n', 'b-c b-say "hi"'),
    ("a b {'w': 1, 'x': 'y;z'}\nc d {}\n", "a-b c-d"),
    ("3 3\n1 2\n2 3\n3 1\n", "1-2 1-3 2-3"),
    ("3 3\na b\nb c\nc a\n", TRIANGLE),
    ("4 2\n1 2 9\n2 3 9\n", "1-2 2-3 4"),
    ("4 4 2\n1 2\n2 3\n", "1-2 2-3 4"),
    ("3\n0 1\n1 2\n", "0-1 1-2"),
    ("4\n2\n0 1\n0 2\n", "0-1 0-2 3"),
    ("5 4\n1 2\n2 3\n3 4\n4 5\n", "1-2 2-3 3-4 4-5"),
    ("# Nodes: 4 Edges: 2\n# FromNodeId\tToNodeId\n0\t1\n1\t2\n", "0-1 1-2 3"),
    ("% sym unweighted\n% 2 4 4\n1 2\n2 3\n", "1-2 2-3 4"),
    ("% bip posweighted\n1 1 5\n2 1 3\n", "1-3 2-3"),
    ("3 2\n2\n1 3\n2\n", NUMBERS),
    (",b,c,a\na,1,0,0\nb,0,1,1\nc,1,0,0\n", PATH),
    ("name;a;b;c\na;;0,5;\nb;0,5;;2\nc;;2;\n", PATH),
    ('"a" "b" "c"\n"a" 0 1 0\n"b" 1 0 1\n"c" 0 1 0\n', PATH),
    ("a b c\nb a c\nc a b\nd\n", f"{TRIANGLE} d"),
    ("a b c\nb c\nc\n", TRIANGLE),
    ("0,1,2,3\n1,0\n2,0\n3,0\n", "0-1 0-2 0-3"),
    ("a,b,c,d\nb,a\nc,a\nd,a\n", "a-b a-c a-d"),
    ("0 1 3\n1 0 2\n2 1 3\n3 0 2\n", "0-1 0-3 1-2 2-3"),
    ('state,neighbors\na,"b,c"\nb,"a,c"\nc,"a,b"\nd,\n', f"{TRIANGLE} d"),
    ("a,b c\nb,a c\nc,a b\n", TRIANGLE),
    ("a\tb;c\nb\ta;c\nc\ta;b\n", TRIANGLE),
    ("1: 2 3\n2: 1\n3: 1\n4:\n", "1-2 1-3 4"),
    ("a: ['b']\nb: ['a', 'c']\nc: ['b']\n", PATH),
    ("4 2 3\n1 2\n2 3\n", "1-2 2-3 4"),
    ("3\n1 : 2\n2 : 1 3\n3 : 2\n", NUMBERS),
    ("a = b, c\nb = a, c\nc = a, b\n", TRIANGLE),
    ("New York - Ohio, Utah\nOhio - New York\nUtah - New York\n", "New York-Ohio New York-Utah"),
    (",0,1,2\n5,6,7.0,8.0\n6,5,7.0,\n7,5,6.0,\n8,5,,\n", "5-6 5-7 5-8 6-7"),
    (",a,b,c\na,False,True,False\nb,True,False,True\nc,False,True,False\n", PATH),
    ("exam,a,b,c\na,,x,\nb,X,,x\nc,,x,\n", PATH),
    (";a;b;c\na;-;1;0\nb;1;-;1\nc;0;1;-\n", PATH),
    ("5 1\n0 1 0 0 0\n1 0 0 0 0\n" + "0 0 0 0 0\n" * 3, "0-1 2 3 4"),
]
UNCLEAR = [
    ('state,borders,count\na,"b, c",2\nb,"a, c",2\nc,"a, b",2\nd,,0\n', f"{TRIANGLE} d"),
    (',node,neighbors\n0,1,[2]\n1,2,"[1, 3]"\n2,3,[2]\n', NUMBERS),
    ("weight,a,b\n7,1,2\n4,2,3\n", NUMBERS),
    (",a,b\n0,1,2\n1,2,3\n0,3,4\n", "1-2 2-3 3-4"),
    (",Unnamed: 0,a,b\n0,0,5,6\n1,1,6,7\n", "5-6 6-7"),
    ("31220 1 2\n31220 2 3\n31240 3 1\n", "1-2 1-3 2-3"),
    ("2 1 2\n2 2 3\n1 3 1\n", "1-2 1-3 2-3"),
    ("source,target\na,b\nb,c\nd,\n", f"{PATH} d"),
    ("a-b\nb-c\n", PATH),
    ("a - b\na - c\nb - c\n", TRIANGLE),
    ("a\tb\nb\tc\n".encode("utf-16-le"), PATH),
    ("person,friend\na,b\nb,c\n", PATH),
    ("node1,node2\nnode3,node4\n", "node1-node2 node3-node4"),
    ("source,target\ntarget,a\n", "a-target source-target"),
    ("0,1\na,1\nb,1\nb,2\n", "1-a 1-b 2-b"),
    ("Friends,\na,b\nb,c\n", PATH),
    ("Exported,today\nsource,target\na,b\nb,c\n", PATH),
    ("source,target\nhub,spoke\n1,2\n2,3\n", "1-2 2-3 hub-spoke"),
    ("1,10,20\n2,20,30\n", "10-20 20-30"),
    ("0,1,3\n1,2,3\n2,3,4\n", "1-3 2-3 3-4"),
    ("year,a,b\n2020,1,2\n2020,2,3\n", NUMBERS),
    ("exam,other,start,end\na,b,9,10\nb,c,10,11\n", PATH),
    ("from to\n1 2 5\n2 3 7\n", NUMBERS),
    ("71 pp 41\n41 pp 13\n", "13-41 41-71"),
    ("1 0.5 2\n2 1.5 3\n", NUMBERS),
    ("a -> b\nb -> c\n", PATH),
    ("e 1 2\ne 2 3\n", NUMBERS),
    ("a,b,likes\nb,c,knows\n", PATH),
    ("source,target,linked\na,b,True\na,c,False\nb,c,True\n", PATH),
    ("x,y,shared\na,b,12\na,c,0\nb,c,3\n", PATH),
    ("Smith, J;Doe, A\nDoe, A;Roe, B\n", "Doe, A-Roe, B Doe, A-Smith, J"),
    ("a b 0,5\nb c 1,5\n", PATH),
    ("#a #b\n#b c\nc d\n", "#a-#b #b-c c-d"),
    ("source,target\na,b\n#a,c\nb,c\n", PATH),
    ("5 2\n1 2\n2 3\n", "1-2 2-3 4 5"),
    ("9\n1 2\n2 3\n", "1-2 2-3 4 5 6 7 8 9"),
    ("4 6\n1 2\n2 3\n", "1-2 2-3 4-6"),
    ("0,1,0\n1,0,1\n0,1,0\n", "0-1 1-2"),
    ("0 1 2 3\n1 0 1 0\n2 1 0 1\n3 0 1 0\n", NUMBERS),
    ("a; b, c\nb; a, d\nc; a\n", "a-b a-c b-d"),
    ("a b c\nb d\n", "a-b a-c b-d"),
    ("1 2 3\n1 3\n4\n1 2\n", "1-2 1-3 2-3 4"),
    ("Al,Bo\nBo,Cy\nBO,Di\n", "Al-Bo BO-Di Bo-Cy"),
    ("3 0\n", "0 1 2"),
    ("1,2\n2,NaN\n", "1-2 2-NaN"),
    ("a,b\nb,caf\xe9\n".encode("cp1252"), "a-b b-café"),
    ("a\tb\nb\tc\n".encode("utf-16"), PATH),
]


def written(folder, content, name="g.txt"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.mark.parametrize("row", EXPECTED, ids=lambda row: row["file"])
def test_files_that_were_once_misread(row):
    graphs, was_refused = read_or_follow(INPUTS / row["file"])
    assert ("refuse" if was_refused else "read") in row["accept"]
    if graphs:
        assert (graphs[0].num_vertices, graphs[0].num_edges) == (int(row["vertices"]), int(row["edges"]))


@pytest.mark.parametrize(("content", "expected"), ORDINARY)
def test_ordinary_tables_need_no_options(tmp_path, content, expected):
    assert spelled(read_graph(written(tmp_path, content))) == expected


@pytest.mark.parametrize(("content", "expected"), UNCLEAR)
def test_the_advice_for_an_unclear_table_gives_its_graph(tmp_path, content, expected):
    graphs, was_refused = read_or_follow(path := written(tmp_path, content))
    assert was_refused
    assert expected in map(spelled, graphs)

    command = ["color", str(path), "--method", "dsatur", "--json"]
    problem, *advice = str(CliRunner().invoke(app, command).exception).split(" | For ")
    assert "line " in problem
    for graph, words in zip(graphs, advice, strict=True):
        answer = json.loads(CliRunner().invoke(app, command + shlex.split(words.rpartition(", use ")[2])).stdout)
        assert (list(answer["colors"]), answer["num_edges"]) == (list(map(str, graph.labels)), graph.num_edges)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("4 6\n1 2\n2 3\n", {"header": True}, "line 1 declares 6 edges but it has 2"),
        ("% bip\n% 3 2 2\n1 1\n2 1\n", {}, "declares 3 edges"),
        ("% bip\n% 2 2 2\n1 1\n2 3\n", {}, "declares sides of 2 and 2"),
        ("source,target\na,b\nsource,target\nb,c\n", {}, "line 3 repeats the header"),
        ('a,b\nb,"c\n', {}, "line 2 has a quote that is not closed"),
        ('1,2\n1,"1,200"\n', {}, "line 2 has 1,200 among"),
        (",a,b,c\na,0,1,0\nb,1,0,nan\nc,0,1,0\n", {}, "line 3 has 'nan'"),
        ("p edge 2 1\ne 1 2\n", {"header": True}, "header is for tables"),
        ("0 1\n1 0\n", {"format": "matrix", "columns": (0, 1)}, "columns is for edge lists"),
        ("| from | to |\n|---|---|\n| a | b |\n", {}, "line 2 may be an edge or a line under the header"),
        ("from,to\na,b\nb,c\nTotal,2\n", {}, "line 4 may be an edge or the end"),
        ("1 2\n2 3\n-1 -1\n", {}, "line 3 may be an edge or the end"),
        ("3 2\n0 1\n1 2\n0 0\n", {}, "line 4 may be an edge or the end"),
        (",a,b,Total\na,0,1,1\nb,1,0,1\nTotal,1,1,2\n", {}, "line 4 may be a vertex or the totals"),
        (",a,b,c\na,0,5,x\nb,5,0,2\nc,x,2,0\n", {}, "line 2 has 'x'"),
        ("5 3\n0 1 0 0 0\n1 0 0 0 0\n" + "0 0 0 0 0\n" * 3, {}, "declares 3 edges but its matrix has 1"),
        ("vertex,color\na,0\nb,1\nc,0\n", {}, "one column of vertices and one of weights"),
        ("1-2 5\n2-3 7\n3-1 5\n", {}, "one column of vertices and one of weights"),
        ("{1,2}\n{2,3}\n", {}, "between brackets"),
        ("IheA@GUAo\n", {}, "line 1 needs two vertices"),
        ("a,b,c\n", {"format": "adjacency", "columns": (0, 1, 2)}, "takes two columns"),
        ("1 2\n", {"format": "matrix"}, "no square matrix"),
        ("1 2\n", {"columns": (0, 2)}, "no column 2"),
        ("a,b\n1,2\n", {"columns": ("a", "c")}, "no columns named 'c'"),
        ("1 2\n", {"columns": (0,)}, "two or three"),
        ("1 2\n", {"format": "csv"}, "unknown format"),
        ("1 2\n", {"separator": "::"}, "one ASCII character"),
        ("1 2\n", {"encoding": "klingon"}, "unknown encoding"),
        ("1 2\n", {"header": 0}, "True or False"),
    ],
)
def test_refusals(tmp_path, content, options, message):
    with pytest.raises(ValueError, match=message) as refusal:
        read_graph(written(tmp_path, content), **options)
    assert str(pickle.loads(pickle.dumps(refusal.value))) == str(refusal.value)


def test_columns_by_name_below_a_title(tmp_path):
    path = written(tmp_path, "Report\nterm/exam/other\nfall/a/b\nfall/b/c\n")
    assert spelled(read_graph(path, columns=["Exam", "other"], separator="/")) == PATH


def test_compressed_files(tmp_path):
    for name, packer in {"g.csv.bz2": bz2, "g.csv.xz": lzma, "g.csv.zst": zstd}.items():
        content = packer.compress(b"a,b\nb,c")
        assert spelled(read_graph(written(tmp_path, content, name))) == PATH
        for damaged in (content[:-3], b"a,b\nb,c"):
            with pytest.raises(ValueError, match="cannot be unpacked"):
                read_graph(written(tmp_path, damaged, name))
    with zipfile.ZipFile(tmp_path / "g.zip", "w") as archive:
        archive.writestr("folder/path.graph", "3 2\n2\n1 3\n2\n")
    graph = read_graph(tmp_path / "g.zip")
    assert (graph.name, spelled(graph)) == ("path", NUMBERS)
    with zipfile.ZipFile(tmp_path / "g.zip", "a") as archive:
        archive.writestr("other.txt", "1 2")
    with pytest.raises(ValueError, match="holds 2 files"):
        read_graph(tmp_path / "g.zip")


def test_each_sheet_of_a_workbook_is_a_graph(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "g.xlsx") as book:
        pd.DataFrame({"note": ["one", "two"]}).to_excel(book, sheet_name="Notes", index=False)
        pd.DataFrame({"from": [1, 2], "to": [2.0, 3.0]}).to_excel(book, sheet_name="Edges", startrow=2, startcol=1)
    graphs, was_refused = read_or_follow(path)
    assert (was_refused, list(map(spelled, graphs))) == (True, [NUMBERS])
    with pytest.raises(ValueError, match="needs two vertices"):
        read_graphs(path)


def test_the_toronto_exams(data):
    with (data / "problems.csv").open() as file:
        rows = [list(row.values()) for row in csv.DictReader(file)]
    expected = {row[0]: (int(row[2]), int(row[3])) for row in rows if row[0].endswith(".stu")}
    graphs = {name: read_graph(data / "problems" / name) for name in expected}
    assert len(graphs) == 9
    assert {name: (graph.num_vertices, graph.num_edges) for name, graph in graphs.items()} == expected
