"""`boltzbook run` on a toy book: what runs, what is kept, and what a failure looks like."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest
import toy_book
from toy_book import PROFILE, chain, task

from boltzbook import cli, results
from boltzbook.errors import BoltzbookError
from boltzbook.workflow import jobs, notebooks, profiles, scheduler
from boltzbook.workflow.run import Run

TRAINING = ["first", "second"]


@pytest.fixture
def book(tmp_path):
    return toy_book.write_book(tmp_path / "it's a {book}")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / 'a "run" {é} $(touch x)'


@pytest.fixture(autouse=True)
def only_digits(monkeypatch):
    monkeypatch.setattr("boltzbook.data.datasets.available", lambda name: name == "mnist5k")


@pytest.fixture
def scheduled(monkeypatch):
    """Stands in for Snakemake and the kernels, and lists the jobs that they were given."""
    names = []

    def execute(todo, options, resources):
        for job in todo:
            names.append(job.name)
            for unfinished in job.unfinished_tasks():
                toy_book.finish(job.run_dir, unfinished, unfinished.settings["steps"])
            notebooks.write(notebooks.read_source(job.source), job.notebook)
            job.folder.mkdir(exist_ok=True)
            (job.folder / "done").write_text(job.key)
        return []

    monkeypatch.setattr(scheduler, "execute", execute)
    monkeypatch.setattr("boltzbook.workflow.report.build", lambda *arguments: False)
    return names


def run(book, folder, tasks=None, **options):
    Run(PROFILE, tasks or chain(), folder, cores=2, book=book, **options).execute()


def values(folder):
    return results.read_results(folder).groupby("task").value.last().to_dict()


def append(path, text="\n# %% [markdown]\n# More prose.\n"):
    path.parent.mkdir(exist_ok=True)
    with path.open("a") as file:
        file.write(text)


@pytest.mark.parametrize(
    ("edited", "again"),
    [
        ("docs/manual.md", []),
        ("notebooks/jobs/count.py", []),
        ("notebooks/1_foundations/lesson.py", ["1_foundations/lesson"]),
        ("notebooks/4_results/scores.py", ["4_results/scores"]),
        ("data/table.csv", ["1_foundations/lesson", "4_results/scores"]),
    ],
)
def test_an_edit_reruns_only_what_reads_it(book, folder, scheduled, edited, again):
    run(book, folder)
    assert scheduled == [*TRAINING, "1_foundations/lesson", "4_results/scores"]
    scheduled.clear()
    append(book / edited)
    run(book, folder)
    assert scheduled == again


def test_an_edit_to_the_library_reruns_no_training(book, folder, scheduled, monkeypatch, tmp_path):
    monkeypatch.setattr(jobs, "_LIBRARY", tmp_path / "library")
    run(book, folder)
    scheduled.clear()
    append(tmp_path / "library" / "sampling.py")
    run(book, folder)
    assert scheduled == ["1_foundations/lesson", "4_results/scores"]


def test_new_settings_leave_no_stale_row_and_delete_no_result(book, folder, scheduled):
    run(book, folder)
    (folder / "figures" / "old.png").touch()
    run(book, folder, chain(7), only=["first"])
    assert values(folder) == {"first": 7}
    assert results.read_curves(folder).task.tolist() == ["first"]
    assert [path.name for path in (folder / "pictures" / "toy").iterdir()] == ["first-samples.png"]
    assert not (folder / "figures").exists()
    assert all(jobs.result_path(folder, old.id).exists() for old in chain())


def test_a_deleted_task_runs_again(book, folder, scheduled):
    run(book, folder)
    scheduled.clear()
    shutil.rmtree(folder / "tasks" / chain()[1].id)
    run(book, folder, only=TRAINING)
    assert scheduled == ["second"]


def test_a_pattern_selects_jobs_with_those_they_need(book, folder, scheduled):
    run(book, folder, [*chain(), task("other", 1)], only=["sec*"])
    assert scheduled == TRAINING
    with pytest.raises(BoltzbookError, match="no job matches 'third'"):
        run(book, folder, only=["third"])


def test_an_optional_data_set_is_left_out_with_a_notice(book, folder, scheduled, capsys):
    horse = task("horse", 1, dataset="horses", job="first")
    run(book, folder, [*chain(), horse, task("rider", 1, [horse])])
    assert set(values(folder)) == set(TRAINING)
    assert "Left out: the data set horses" in capsys.readouterr().out


def test_finished_tasks_need_their_data_no_more(book, folder, scheduled, capsys):
    tasks = [task("horse", 1, dataset="horses"), task("digit", 2, dataset="mnist")]
    for finished in tasks:
        toy_book.finish(folder, finished, 5)
    run(book, folder, tasks)
    assert values(folder) == {"horse": 5, "digit": 5}
    assert "Left out" not in capsys.readouterr().out


def test_any_other_missing_data_set_fails_at_once(book, folder, scheduled):
    with pytest.raises(BoltzbookError, match=r"data set mnist .* BOLTZBOOK_DATA"):
        run(book, folder, [*chain(), task("big", 1, dataset="mnist")])
    assert not folder.exists()


def test_a_dry_run_lists_every_job_and_writes_nothing(book, folder, capsys):
    tasks = [*chain(seconds=3593), task("big", 1, dataset="mnist", seconds=593)]
    Run(PROFILE, tasks, folder, cores=8, book=book).describe()
    out = capsys.readouterr().out
    assert all(name in out for name in [*TRAINING, "big", "lesson", "scores", "report"])
    assert "5 of 5 jobs to run, about 2.2 h on one core, or 2.0 h with 5 at a time" in out
    assert not folder.exists()


def test_a_folder_of_another_profile_or_of_the_user_is_refused(book, folder, scheduled):
    run(book, folder)
    with pytest.raises(BoltzbookError, match="holds a run of profile toy"):
        Run(profiles.Profile("other", {}), chain(), folder, cores=1, book=book).execute()
    with pytest.raises(BoltzbookError, match="not a run's folder"):
        run(book, book)
    assert (book / "notebooks" / "4_results" / "scores.py").exists()


def test_a_damaged_result_is_named(book, folder, scheduled):
    run(book, folder)
    jobs.result_path(folder, chain()[0].id).write_text('{"name": ')
    with pytest.raises(BoltzbookError, match=f"{chain()[0].id} is damaged"):
        run(book, folder)


def test_each_job_declares_its_needs_to_a_cluster(book, folder):
    tasks = chain(seconds=20 * 3600)
    scheduler._write_orders(
        jobs.training_jobs(tasks, book, folder, device="cuda"), PROFILE.resources
    )
    first, second = json.loads((folder / "workflow" / "jobs.json").read_text())
    assert first["resources"] == {"mem_mb": 4000, "gpu": 1}
    assert second["needs"] == [first["folder"]]
    assert first["priority"] > second["priority"]
    assert first["retries"] * first["max_minutes"] > scheduler.SLACK * 20 * 60


def test_options_for_snakemake_are_passed_on_or_refused():
    assert scheduler.snakemake_options(["--jobs", "50"], None) == (["--jobs", "50"], 50)
    assert scheduler.snakemake_options([], 3) == (["--cores", "3"], 3)
    for wrong in (["--profle=paper"], ["paper"], ["--executor", "nowhere"]):
        with pytest.raises(BoltzbookError, match=wrong[-1]):
            scheduler.snakemake_options(wrong, None)


def test_a_folder_that_a_clusters_shell_would_misread_is_refused(book, folder, monkeypatch):
    monkeypatch.setattr(scheduler, "snakemake_options", lambda options, cores: (options, 1))
    with pytest.raises(BoltzbookError, match="could misread ' '"):
        run(book, folder, snakemake=["--executor=slurm"])
    assert not folder.exists()


def test_a_profiles_numbers_may_be_written_with_a_bare_exponent(tmp_path):
    (path := tmp_path / "mine.yaml").write_text("a: [1e-4, 2.5E3, 7, '1e-4', 64f12s2, 1e5x]")
    assert profiles.load(str(path)).content == {"a": [0.0001, 2500, 7, "1e-4", "64f12s2", "1e5x"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: [1", "not valid YAML"),
        ("", "not a profile"),
        ("publish: [a]", "`publish` must be a dict"),
        ("resources: {memory: 4}", "not memory: 4"),
    ],
)
def test_a_bad_profile_is_one_line(tmp_path, capsys, text, message):
    (path := tmp_path / "mine.yaml").write_text(text)
    assert cli.main(["run", "--profile", str(path), "--dry-run"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_copied_notebooks_never_overwrite(book, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("boltzbook.cli.book.BOOK", book)
    assert cli.main(["copy-notebooks", str(tmp_path / "mine")]) == 0
    (lesson := tmp_path / "mine" / "notebooks" / "1_foundations" / "lesson.py").write_text("edited")
    assert cli.main(["copy-notebooks", str(tmp_path / "mine")]) == 1
    assert "not empty" in capsys.readouterr().err
    assert lesson.read_text() == "edited"


@pytest.mark.slow
def test_the_whole_pipeline_and_a_second_run(book, folder, capsys):
    tasks = [*chain(), task("horse", 1, dataset="horses")]
    profile = profiles.Profile("<b>toy", PROFILE.content)
    whole = Run(profile, tasks, folder, cores=2, book=book)
    whole.execute()
    assert values(folder) == {"first": 6, "second": 16}
    assert (folder / "figures" / "values.txt").read_text() == "16 6"

    front = (folder / "report" / "index.html").read_text("utf-8")
    for text in ("&lt;b&gt;toy", "data set horses", "<td>16.0</td>", "_images/samples0.png"):
        assert text in front
    lesson = (folder / "report/notebooks/1_foundations/lesson.html").read_text("utf-8")
    for text in ('"../4_results/scores.html"><span', '"../../docs/manual.html"><span', "two is 2"):
        assert text in lesson
    assert notebooks.WIDGET_NOTE in lesson
    assert 'src="http' not in lesson
    assert (folder / "report" / "_static" / "tex-svg-full.js").exists()
    assert (folder / "workflow" / "report.log").read_text() == ""

    def times():
        return {p: p.stat().st_mtime_ns for p in jobs.files_in(folder) if p.name != "lock"}

    before = times()
    whole.execute()
    assert "Nothing to do" in capsys.readouterr().out
    assert times() == before


@pytest.mark.slow
def test_a_failed_job_is_named_and_the_others_finish(book, folder):
    broken = task("broken", 1, fail=True)
    tasks = [task("kept", 2, job="broken"), broken, task("later", 1, [broken]), task("other", 3)]
    with pytest.raises(BoltzbookError) as failure:
        run(book, folder, tasks, only=["later", "other", "4_results/*"])
    cause, where = str(failure.value).splitlines()
    assert cause.startswith("job broken failed in ")
    assert cause.endswith("count.py: cell 3: ArithmeticError: the weights are not finite")
    assert where.endswith("broken.ipynb")
    assert "ArithmeticError" in (folder / "notebooks" / "jobs" / "broken.ipynb").read_text()
    assert values(folder) == {"kept": 3, "other": 6}


def start(book, folder):
    """The toy pipeline as a process, once it has begun to train."""
    starts = folder / "starts"
    before = starts.read_text() if starts.exists() else ""
    command = [sys.executable, toy_book.__file__, book, folder]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    while not starts.exists() or starts.read_text() == before:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)
    return process


def end(process, number):
    """Signal the run alone, and see that all that it started ends with it."""
    family = psutil.Process(process.pid).children(recursive=True)
    assert len(family) >= 3  # Snakemake, the job and its kernel
    process.send_signal(number)
    process.communicate(timeout=60)

    def alive(member):
        try:
            return member.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    for _ in range(200):
        if not any(map(alive, family)):
            return
        time.sleep(0.1)
    pytest.fail("a process outlived its run")


@pytest.mark.slow
def test_a_killed_run_resumes_and_a_live_one_keeps_its_folder(book, folder):
    kills = int(os.environ.get("BOLTZBOOK_TEST_KILLS", 3))
    pace = random.Random(0)
    (book / "steps").write_text(str(steps := 25 * kills))
    for number in [signal.SIGINT] + [signal.SIGKILL] * kills:
        process = start(book, folder)
        with pytest.raises(BoltzbookError, match="another run is using"):
            run(book, folder)
        time.sleep(pace.uniform(0, 0.6))
        end(process, number)
        assert process.returncode != 0
    subprocess.run([sys.executable, toy_book.__file__, book, folder], check=True)
    first = sum(range(steps + 1))
    assert values(folder) == {"first": first, "second": 2 * first + steps + 1}
    starts = [line.split() for line in (folder / "starts").read_text().splitlines()]
    assert [name for name, step, _ in starts if step == "0"] == TRAINING


@pytest.mark.slow
def test_a_job_whose_kernel_dies_is_resumed_in_the_same_run(book, folder):
    (book / "steps").write_text("30")
    process = start(book, folder)
    os.kill(int((folder / "starts").read_text().split()[-1]), signal.SIGKILL)
    process.communicate(timeout=300)
    assert process.returncode == 0
    assert values(folder) == {"first": 465, "second": 961}
