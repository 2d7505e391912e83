"""The code that experiments' numbers depend on, so that results of different code never mix."""

from collections import defaultdict
from collections.abc import Iterable

from lawgold._numerics.slope import SOLVERS
from lawgold._support.code import in_package, module_versions
from lawgold._support.digest import Definition, definitions, digest
from lawgold.experiment import Experiment

TRAINING = "lawgold.simulation.training"


def code_versions(experiments: Iterable[Experiment]) -> dict[str, str]:
    """A digest of each module that these experiments run, and the release of each library.

    A user's object or function is not among them: its digest is part of the experiment.
    """
    experiments = list(experiments)
    solvers = SOLVERS.keys() & {experiment.evaluation.solver for experiment in experiments}
    versions = module_versions([SOLVERS[name] for name in solvers])
    return versions | _kinds_versions({type(table) for table in _tables(experiments)})


def has_users_kinds(experiment: Experiment) -> bool:
    return not all(in_package(type(table).__module__) for table in _tables([experiment]))


class ExpectedCode:
    """The code that this process would run. Sent to a worker, it tells whether that has the same.

    `extras` holds whatever else the worker will call, such as the user's measures.
    """

    def __init__(self, experiments: Iterable[Experiment], extras: object) -> None:
        tables = _tables(experiments)
        self.kinds = {type(table) for table in tables}
        self.used = definitions([tables, extras])
        self.expected = self._versions()

    def difference(self) -> str:
        """The first thing that differs in the process that calls this; empty if nothing does."""
        found = self._versions()
        for name in self.expected | found:
            if found.get(name) != self.expected.get(name):
                return f"{name} {found.get(name)}, but this machine has {self.expected.get(name)}"
        return ""

    def _versions(self) -> dict[str, str]:
        ours, others = [], defaultdict(list)
        for definition in self.used:
            if in_package(definition.__module__):
                ours.append(definition.__module__)
            else:
                others[_name(definition)].append(definition)
        # The libraries that only move results about may differ.
        versions = {name: v for name, v in module_versions(ours).items() if in_package(name)}
        versions |= _kinds_versions(self.kinds)
        return versions | {name: digest(namesakes) for name, namesakes in others.items()}


def _kinds_versions(kinds: set[type]) -> dict[str, str]:
    ours = {kind for kind in kinds if in_package(kind.__module__)}
    versions = module_versions([TRAINING, *(kind.__module__ for kind in ours)])
    return versions | dict(sorted((_name(kind), digest(kind)) for kind in kinds - ours))


def _tables(experiments: Iterable[Experiment]) -> list[object]:
    """The parameters that bring code along."""
    tables: list[object] = []
    for one in experiments:
        tables += [*(stage.learner for stage in one.stages), *one.schedules, one.task]
    return tables


def _name(definition: Definition) -> str:
    return f"{definition.__module__}.{definition.__name__}"
