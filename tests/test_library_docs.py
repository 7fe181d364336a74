"""The pages about the library cite only what exists, and their examples run."""

import pkgutil
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = ["paper-map.md", "api.md", "extending.md"]
PACKAGES = "bb|models|sampling|training|evaluation|experiments|plots|tables"


def cited(page, pattern):
    return re.findall(pattern, (ROOT / "docs" / page).read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", PAGES)
def test_cited_code_exists(page):
    names = cited(page, rf"`((?:{PACKAGES})(?:\.\w+)+)")
    assert len(names) > 10
    for name in names:
        pkgutil.resolve_name(f"boltzbook.{name.removeprefix('bb.')}")


@pytest.mark.parametrize("page", ["paper-map.md", "extending.md"])
def test_cited_tests_exist(page):
    tests = cited(page, r"`(test_\w+)::(\w+)`")
    assert tests
    for file, part in tests:
        source = (ROOT / "tests" / f"{file}.py").read_text("utf-8")
        assert re.search(rf"^def test_\w*{part}", source, re.M), (file, part)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files(page):
    links = cited(page, r"(?:\]\(|^\[\w+\]: )([\w./-]+)")
    sources = [link.replace(".ipynb", ".py") for link in links]
    assert links and not [name for name in sources if not (ROOT / "docs" / name).exists()]
    assert set(cited(page, r"\]\[(\w+)\]")) == set(cited(page, r"^\[(\w+)\]: "))


@pytest.mark.slow
@pytest.mark.parametrize("page", ["api.md", "extending.md"])
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": __name__}
    exec("".join(cited(page, r"^```python\n(.*?)^```")), names)
    assert names["dbm"].history[-1]["updates"] > 0
