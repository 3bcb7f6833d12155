from collections import Counter
from dataclasses import replace

from gearflow.runs import cost
from gearflow.runs.cost import Size
from gearflow.runs.store import STARTED, run_file
from gearflow.spec.single_model import model_settings
from gearflow.workflow.planning.bundles import Capacity, needs, pack

CORA = Size(2708, 5278, 1433, 49216, 7)
ARXIV = Size(169_343, 1_166_243, 128, 169_343 * 128, 40)


def laptop(cores):
    return Capacity(cores, machine_cores=8, memory=16 * 2**30)


def planned(project, text):
    project.spec(f"datasets: [cora]\npatience: null\n{text}")
    return project.plan().pending


def test_every_core_gets_an_equal_share_in_few_processes(project):
    runs = planned(project, "models: [gcn, geargnn]\nlayers: [2, 8]\nseeds: 125\nepochs: 200")
    bundles = pack(runs, CORA, laptop(4))
    assert Counter(run.id for bundle in bundles for run in bundle) == Counter(run.id for run in runs)
    seconds = [needs(bundle, CORA, laptop(4)).seconds for bundle in bundles]
    assert len(bundles) == 4 and max(seconds) < 1.02 * min(seconds)


def test_weeks_of_work_are_still_few_jobs(project):
    runs = planned(project, "models: [gcn]\nseeds: 200\nepochs: 10000\nthreads: 1")
    assert len(pack(runs, ARXIV, laptop(4))) == 32


def test_a_little_work_is_not_worth_a_second_process(project):
    assert len(pack(planned(project, "models: [gcn]\nseeds: 8"), CORA, laptop(8))) == 1


def test_an_interrupted_run_goes_alone(project):
    first, *others = planned(project, "models: [gcn]\nseeds: 4")
    run_file(first.id).mkdir(parents=True)
    run_file(first.id, STARTED).touch()
    assert [len(bundle) for bundle in pack([first, *others], CORA, laptop(1))] == [1, 3]


def test_small_runs_do_not_hold_the_memory_of_large_ones(project):
    runs = planned(project, "models: [gcn]\nlayers: [2, 64]\nwidth: 128\nthreads: 1\nseeds: 8\nepochs: 1")
    for bundle in pack(runs, ARXIV, laptop(4)):
        (layers,) = {run.run.options["layers"] for run in bundle}
        # 64 layers keep at least one 169,343 × 128 float32 matrix each, which is 5.2 GiB.
        assert (needs(bundle, ARXIV, laptop(4)).memory > 5.2 * 2**30) == (layers == 64)


def test_threads_follow_from_size_and_machine_not_from_cores(project):
    runs = planned(project, "models: [gcn]\nwidth: 100")
    assert [needs(runs, size, laptop(cores)).threads for size in (CORA, ARXIV) for cores in (1, 8)] == [1, 1, 4, 4]
    assert cost.threads(model_settings("gcn", width=100), ARXIV, cores=2) == 2
    assert cost.threads(model_settings("gcn", threads=3), CORA, cores=2) == 3


def test_the_estimate_of_disk_is_near_what_is_stored(project):
    project.spec("datasets: [circles]\nmodels: [gcn]\nlayers: 6\nwidth: 200\nepochs: 1")
    build = project.plan()
    project.work(build)
    stored = sum(path.stat().st_size for path in (project.folder / ".gearflow/runs").glob("*/*/*"))
    hours, disk = cost.estimate(build.plans["study"].study)
    assert hours > 0 and stored < disk < 1.5 * stored


def test_a_gpu_gets_jobs_with_enough_runs_to_fill_it_and_no_trees(project):
    runs = planned(project, "models: [gcn, boosting]\nseeds: 40\nepochs: 2000")
    assert len(pack(runs, CORA, laptop(8))) % 8 == 0
    for gpus, jobs in [(1, 2), (3, 3)]:
        models = [{run.run.model for run in bundle} for bundle in pack(runs, CORA, replace(laptop(8), gpus=gpus))]
        assert models.count({"gcn"}) == jobs and models.count({"boosting"}) == len(models) - jobs >= 8


def test_trees_need_no_gpu_even_under_device_cuda(project):
    assert planned(project, "models: [boosting]\ndevice: cuda")
