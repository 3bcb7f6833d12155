"""What gearflow needs of Snakemake that a Snakefile has no public way to ask for.

`pyproject.toml` allows only the releases that this was checked against, and each effect has a test.
"""

from collections.abc import Callable, Iterable
from typing import Any

Handler = Callable[[Any], None]
"""An `onstart`, `onsuccess` or `onerror` block. It is given Snakemake's log."""


class Internals:
    """Apart from `executing`, these may be used only while the jobs are being found: parsing has no settings yet."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow

    @property
    def executing(self) -> bool:
        """Whether jobs will run, as they do not under `--dry-run`, `--dag` or `--summary`."""
        return self._workflow.executor_plugin is not None and not self._workflow.dryrun

    @property
    def on_cluster(self) -> bool:
        return self.executing and self._workflow.non_local_exec

    @property
    def runs_handlers(self) -> bool:
        return not self._workflow.execution_settings.no_hooks

    def is_forced(self, rule: str) -> bool:
        settings = self._workflow.dag_settings
        return settings.forceall or rule in settings.forcerun

    def names_by_flag(self) -> dict[str, set[str]]:
        """What the command line and its profiles name where a rule may stand."""
        jobs, resources = self._workflow.dag_settings, self._workflow.resource_settings
        return {
            "--forcerun": set(jobs.forcerun),
            "--until": set(jobs.until),
            "--omit-from": set(jobs.omit_from),
            "--set-resources": set(resources.overwrite_resources),
            "--set-threads": set(resources.overwrite_threads),
            "--groups": set(self._workflow.group_settings.overwrite_groups),
        }

    def typed_config_keys(self) -> set[str]:
        """Those after `--config`, without those of the user's config files."""
        return set(self._workflow.config_settings.config)

    def rules_with_outputs(self) -> dict[str, Callable[[str], bool]]:
        """By name, each with the test of whether it can make a file."""
        return {rule.name: rule.is_producer for rule in self._workflow.rules if rule.output}

    def name_of(self, rule: Any) -> str:
        """The name of an entry of `rules`, as a `use rule` statement has changed it.

        A second such statement reads the module again, and its entries for the other rules have their first names.
        """
        name = rule.rule.name
        renamed = (other.name for other in self._workflow.rules if name in other.name)
        return name if self.has_rule(name) else next(renamed, name)

    def has_rule(self, name: str) -> bool:
        return self._workflow.is_rule(name)

    def stated_resource(self, rule: str, name: str) -> str | int | None:
        """As the command line, a profile or the rule spells it. None if it is absent, or a function."""
        return self._workflow.get_rule(rule).resources.get(name).raw

    def withhold_resource(self, rule: str, name: str, unless: Callable[[Any], bool]) -> None:
        """Take a resource from the rule's jobs, whoever has set it. `unless` is given a job's wildcards."""
        resources = self._workflow.get_rule(rule).resources
        stated = resources.get(name)
        resources[name] = lambda job, **others: stated.evaluate(job, **others).value if unless(job) else None

    def force(self, files: Iterable[str]) -> None:
        """As `--forcerun FILE`. A Snakemake that was started for one job must do that job alone."""
        if self._workflow.is_main_process:
            self._workflow.dag.forcefiles.update(files)

    def replace_handler(self, event: str, handler: Handler) -> Handler:
        """Install a handler, and return the user's. A block of ours would replace theirs, or be ignored in a module."""
        theirs = self._workflow.globals.get(event)
        getattr(self._workflow, event)(handler)
        return lambda log: theirs(log=log) if theirs else None

    def recover_unaided(self) -> None:
        """As `--nolock --rerun-incomplete --keep-going`. gearflow's own lock cannot be left behind by a kill."""
        workflow = self._workflow
        if workflow.executor_plugin is not None:
            _assign(workflow.persistence, "lock", workflow.persistence.noop)
            _assign(workflow.dag_settings, "force_incomplete", True)
            _assign(workflow.execution_settings, "keep_going", True)

    def limit(self, cores: int, megabytes: int) -> None:
        """Lower `--cores`, and set `--resources mem_mb` unless the user has."""
        workflow = self._workflow
        if workflow.executor_plugin is not None:
            workflow.register_resource("_cores", min(cores, workflow.nodes or cores))
            workflow.register_resource("_nodes", None)  # with --jobs set, Snakemake would ignore the cores
            if "mem_mb" not in workflow.global_resources.keys():  # noqa: SIM118
                workflow.register_resource("mem_mb", megabytes)

    def lift_rate_limit(self) -> None:
        """The limit on jobs a second piles up timer threads while jobs wait, and no flag turns it off."""
        if self._workflow.executor_plugin is not None:
            _assign(self._workflow.scheduling_settings, "max_jobs_per_timespan", None)


def _assign(owner: object, name: str, value: object) -> None:
    """Set an attribute that must exist. Plain assignment to one that was renamed would do nothing, and say nothing."""
    getattr(owner, name)
    setattr(owner, name, value)
