"""A spawned child can do everything. A forked child works or says why not, and never hangs."""

import multiprocessing

import pytest

import binsift as bs
from tests.helpers import assert_same, linux_only, posix_only, run_script


def test_a_spawned_child_takes_frames_and_bins():
    frame = bs.datasets.loans(5000)
    binner = bs.Binner().fit(frame, "defaulted")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert_same(pool.apply(bs.screen, (frame, "defaulted")), bs.screen(frame, "defaulted"))
        assert pool.apply(binner.transform, (frame,)).equals(binner.transform(frame))


@pytest.mark.slow
@posix_only
def test_a_forked_child_can_screen():
    assert "True" in run_script("""
        import multiprocessing, binsift as bs
        frame = bs.datasets.loans(300_000)
        pandas_frame = frame.to_pandas()

        def job(target):
            order = dict(noise_count=range(30, -1, -1))
            options = dict(weights="age", frequency="secured", ordinal=order, n_jobs=2)
            return [bs.screen(data, target, **options).to_dict() for data in (frame, pandas_frame)]

        targets = ["defaulted", "income", "channel"]
        expected = list(map(job, targets))
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map_async(job, targets).get(30) == expected)
    """)


@pytest.mark.slow
@linux_only
def test_a_call_in_a_forked_child_works_or_advises_to_spawn(tmp_path):
    printed = run_script(f"""
        import faulthandler, os, polars as pl, binsift as bs
        os.chdir({str(tmp_path)!r})
        y, loans = "defaulted", bs.datasets.loans(20_000)
        loans.write_csv("t.csv"), loans.write_parquet("t.parquet")
        described, checked = bs.describe("t.parquet"), bs.validate(loans, loans, y)

        def outcome(call):
            if not (child := os.fork()):
                faulthandler.dump_traceback_later(20, exit=True)
                try:
                    repr(eval(call))
                except bs.BinsiftError as error:
                    os._exit(3 if "spawn" in str(error) else 1)
                os._exit(0)
            return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

        works = [
            "bs.Binner().fit(loans, y).summary()",
            "bs.Discretizer().fit_transform(loans)",
            "bs.screen(loans, 'income', given=['age', 'grade'])",
            "bs.target_summary(loans, pl.col(y), 'age')",
        ]
        may_be_refused = [
            *(f"bs.{{view}}(loans)" for view in ("describe", "associations", "lifts", "segments")),
            *(f"bs.{{f}}(loans, y)" for f in ("effects", "interactions", "best_subsets", "report")),
            *(f"bs.screen({{data}}, y)" for data in ("'t.csv'", "'t.parquet'", "loans.lazy()")),
            *("bs.read('t.parquet')", "described", "checked", "checked.table"),
            "bs.screen(loans, y, by='grade')",
            "bs.screen(loans, pl.col('age').rank() + pl.col('income').fill_null(0))",
        ]
        print([call for call in works if outcome(call)])
        print([call for call in may_be_refused if outcome(call) not in (0, 3)])
    """)
    assert printed == "[]\n[]\n"


@pytest.mark.slow
@linux_only
def test_a_child_of_a_parent_that_ran_no_query_can_do_all(tmp_path):
    bs.datasets.loans(500).write_csv(tmp_path / "t.csv")
    assert "(13, " in run_script(f"""
        import multiprocessing, binsift as bs
        def job(path):
            return bs.describe(path).table.shape
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply_async(job, [{str(tmp_path / "t.csv")!r}]).get(30))
    """)
