"""CSV as people, spreadsheets, pandas, NumPy and R save it."""

import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boltzbook.data.readers import read_data
from boltzbook.errors import BoltzbookError

RANDOM = np.random.default_rng(0)
GREY = RANDOM.integers(0, 5, (12, 6)) / 4
BINARY = RANDOM.integers(0, 2, (12, 6))
NAMES = [f"pixel{n}" for n in range(6)]
LABELS = np.arange(12) % 4


def text(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def read(content, name="mes données.CSV", **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_data(folder / name, **options)

    return read


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(
    separator=st.sampled_from([",", ", ", ";", "\t", " ", "|"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from([[], ["Données, série 2; v1"], ["# a note", "", "Exported 2024-03-01"]]),
    header=st.sampled_from([[], [NAMES], [range(6)], [range(1, 7)]]),
    quote=st.sampled_from(["{}", '"{}"']),
    padded=st.booleans(),
    comma=st.booleans(),
)
def test_any_mix_of_habits_gives_the_same_rows(
    read, separator, newline, encoding, title, header, quote, padded, comma
):
    lines = [separator.join(map(quote.format, row)) for row in [*header, *GREY]]
    if comma and separator in ";\t":
        lines = [line.replace(".", ",") for line in lines]
    if padded:
        lines = [line + separator for line in [*lines[:4], separator * 5, *lines[4:], ""]]
    assert np.array_equal(read(newline.join(title + lines).encode(encoding)), GREY)


@pytest.mark.parametrize(
    "content",
    [
        pd.DataFrame(BINARY).to_csv(index=False),
        pd.DataFrame(BINARY == 1, columns=NAMES).to_csv(index=False),
        text(np.where(BINARY, "TRUE", "FALSE")),
        "# " + text([NAMES], " ") + text(np.char.mod("%.18e", BINARY), " "),
        pd.DataFrame(BINARY, columns=NAMES).iloc[:, ::-1].to_csv(index=False),
        "sep=;\n" + text(BINARY, ";"),
        text(["", *row] for row in [NAMES, *BINARY]),  # a sheet that starts in column B
        text(np.char.mod("%4d", BINARY), ""),
    ],
)
def test_what_other_programs_write(read, content):
    assert np.array_equal(read(content), BINARY)


def test_compressed_and_tiny_tables(read):
    assert np.array_equal(read(gzip.compress(text(GREY).encode()), "x.csv.gz"), GREY)
    assert read("0,1\n").tolist() == [[0, 1]]
    assert read("x\n1\n0\n").tolist() == [[1], [0]]


FRAME = pd.DataFrame(BINARY, columns=NAMES)


@pytest.mark.parametrize(
    ("content", "column"),
    [
        (FRAME.assign(Label=LABELS % 2).to_csv(index=False), "Label"),
        (FRAME.assign(y=LABELS % 2).to_csv(index=False), "y"),
        (FRAME.assign(animal="cat, tabby").to_csv(index=False), "animal"),
        (FRAME.assign(label=LABELS).to_csv(index=False, header=False), 6),
        (FRAME.assign(label="cat").to_csv(index=False, header=False), 6),
        (FRAME.to_csv(), 0),
        (FRAME.to_csv(header=False), 0),
        (FRAME.to_csv(index_label=False), 0),  # as R writes row names
        (pd.DataFrame(BINARY).to_csv(), 0),
    ],
)
def test_a_label_or_index_column_is_asked_about_and_the_answer_works(read, content, column):
    with pytest.raises(BoltzbookError, match=f"--drop-columns {column}"):
        read(content)
    assert np.array_equal(read(content, drop_columns=[column]), BINARY)


def test_a_threshold_or_scale_does_not_hide_a_label_column(read):
    with pytest.raises(BoltzbookError, match="--drop-columns 0"):
        read(text(np.column_stack([LABELS, 255 * GREY])), threshold=127)
    with pytest.raises(BoltzbookError, match="one more than a 28x28"):
        read(text(np.zeros((3, 785), int)))


def test_a_suspect_column_can_be_kept(read):
    assert read(FRAME.assign(label=1).to_csv(index=False), drop_columns=[]).shape == (12, 7)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,c\n\n0,1,0\n1,,1\n", "line 4, column 'b', has no value"),
        ("0,1,0\n\n1,1\n", r"line 3, column 2 \(counting from 0\), has no value"),
        ("0,1,0\n\n1,1,0,1\n", "line 3 has 4 values, but line 1 has 3"),
        ("0,1\n1,1,0\n1,1,0\n", "line 2 has 3 values, but line 1 has 2"),
        ("a,b,c\n0,1,\n1,1,\n", "line 2, column 'c', has no value"),
        ("0,,0\n1,,0\n", "line 1, column 1 .* has no value"),
        ("0,l,0\n1,1,0\n", "line 1, .* has 'l'"),
        ("0,x\n1,1\n", "line 1, .* has 'x'"),
        ("NA,NA,NA\n1,1,0\n", "line 1, .* no value"),
        ("0,1,0\n1,inf,0\n", "line 2, .* not a finite number"),
        ("0,1,0\n1,1,0\nTotal,2,0\n", "line 3, .* 'Total'"),
        ("a,b,c\n", "no rows of numbers"),
        ("", "no rows of numbers"),
        ("0,255,3\n255,200,90\n", "--scale 255"),
    ],
)
def test_a_bad_line_is_named_and_never_skipped(read, content, message):
    with pytest.raises(BoltzbookError, match=message):
        read(content)


def test_text_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr("boltzbook.data.readers.tables.MAX_TEXT_BYTES", 100)
    with pytest.raises(BoltzbookError, match="past the limit of 100 bytes"):
        read(gzip.compress(b"0,1,0\n" * 100), "x.csv.gz")
