from types import SimpleNamespace

import pytest

from gearflow.common import host

JOB = "system.slice/slurmstepd.scope/job_7"
VERSION_1 = "4:memory:/slurm/job_7/step_0\n2:cpu,cpuacct:/docker/a1\n1:name=systemd:/"


@pytest.mark.parametrize(
    ("memberships", "files", "cores", "memory"),
    [
        ("0::/", {"cpu.max": "150000 100000", "memory.max": "1000"}, 2, 1000),
        ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, 16, None),
        (VERSION_1, {"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}, 3, None),
        (VERSION_1, {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 16, None),
        (VERSION_1, {"memory/slurm/job_7/memory.limit_in_bytes": "900"}, 16, 900),
        (
            f"0::/{JOB}/step_0/user/task_0",
            {
                f"{JOB}/step_0/user/task_0/memory.max": "max",
                f"{JOB}/step_0/memory.max": "800",
                f"{JOB}/memory.max": "700",
                f"{JOB}/cpu.max": "400000 100000",
                f"{JOB}1/memory.max": "5",  # another job
            },
            4,
            700,
        ),
    ],
)
def test_the_limits_of_a_container_or_a_job_count(tmp_path, monkeypatch, memberships, files, cores, memory):
    for name, text in {**files, "memberships": memberships}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(host, "_CGROUP", tmp_path)
    monkeypatch.setattr(host, "_MEMBERSHIPS", tmp_path / "memberships")
    monkeypatch.setattr(host.os, "sched_getaffinity", lambda _: range(16), raising=False)
    assert host.cores() == cores
    assert host.memory_bytes() == (memory or host.psutil.virtual_memory().total)
    assert (host.free_memory_bytes() <= 1000) == bool(memory)


@pytest.mark.parametrize(
    ("library", "visible", "gpus"),
    [("cuda", None, 3), ("cpu", None, 0), ("cuda", "2,0", 2), ("cuda", "", 0), ("cuda", "-1", 0)],
)
def test_gpus_are_likely_where_there_are_cards_and_a_torch_for_them(tmp_path, monkeypatch, library, visible, gpus):
    (tmp_path / "lib").mkdir()
    for name in ("nvidia0", "nvidia1", "nvidia2", "nvidiactl", "nvidia-uvm", f"lib/libtorch_{library}.so"):
        (tmp_path / name).touch()
    monkeypatch.setattr(host, "_DEVICES", tmp_path)
    monkeypatch.setattr(host, "find_spec", lambda name: SimpleNamespace(origin=str(tmp_path / "__init__.py")))
    monkeypatch.setattr(host.os, "environ", {} if visible is None else {"CUDA_VISIBLE_DEVICES": visible})
    assert host.likely_gpus() == gpus
