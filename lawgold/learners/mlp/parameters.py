"""The parameters of the network. The defaults are those of Wilson et al. (2019)."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from pydantic import StringConstraints

from lawgold._support.inputs import DataSet, Inputs
from lawgold.learners.mlp import arrays
from lawgold.learners.parameters import Learner
from lawgold.parameters.base import Values
from lawgold.parameters.fields import Affects, field
from lawgold.parameters.scale import Scale

if TYPE_CHECKING:
    from lawgold.learners.batch import LearnerBatch, Setup

DIGIT_PIXELS, MNIST_PIXELS = 64, 400
Held = Annotated[str, StringConstraints(pattern=f"^{arrays.PREFIX}")]


class MLP(Learner):
    """A two-layer network that sorts images, which a trained teacher has ranked by easiness."""

    precision_means: ClassVar[str] = "proportion correct on the test images"
    variables: ClassVar[dict[str, str]] = {
        "teacher_accuracy": "the teacher's proportion correct on the training images"
    }
    defaults: ClassVar[Values] = {
        "trials": 5000,
        "schedule": {"window": 51, "gain": 1.0},
        "record": {"checkpoints": 10},  # one test on MNIST costs about as much as all the training
    }

    kind: Literal["mlp"] = "mlp"
    data: Literal["digits", "mnist"] | Held | DataSet = field(
        "digits",
        "`digits` (scikit-learn's, offline), `mnist` (downloaded once), a folder of IDX files, an "
        ".npz file, or in Python the arrays (images, labels).",
    )
    task: Literal["parity", "magnitude"] | None = field(
        None,
        "How the digits make two classes: odd against even, or 5 and above against the rest. By "
        "default parity, except that your own arrays keep their two classes.",
    )
    border: int | None = field(
        None, "Pixels cut from each edge. By default 4 from 28 × 28 images, else 0.", ge=0
    )
    hidden: int = field(50, "Hidden units.", ge=1, le=10_000)
    learning_rate: float = field(
        0.1, "The student's step on half the squared error.", affects=Affects.LEARNER, ge=0, le=1e6
    )
    teacher_learning_rate: float = field(0.1, "The teacher's step.", gt=0, le=1e6)
    teacher_epochs: int = field(10, "The teacher's passes over the training set.", ge=1, le=10_000)
    imbalance: float = field(
        0.1, "The most by which a new student's accuracy may differ between classes.", gt=0, le=1
    )
    pretraining: int = field(500, "Random images learned before the first trial.", ge=0, le=10**8)
    no_repeat: int = field(50, "Trials for which an image is not shown again.", ge=0, le=100_000)

    @classmethod
    def _clean(cls, name: str, value: object) -> object:
        if name == "data" and not isinstance(value, str | Path | DataSet):
            value = arrays.hold(value)
        return super()._clean(name, value)

    @property
    def own_data(self) -> bool:
        if isinstance(self.data, DataSet):
            return self.data.path.suffix.lower() == ".npz"
        return self.data.startswith(arrays.PREFIX)

    @property
    def grouping(self) -> str | None:
        return self.task or (None if self.own_data else "parity")

    @property
    def data_title(self) -> str:
        if isinstance(self.data, DataSet):
            return f"the images in {self.data.path.name}"
        names = {"digits": "scikit-learn's 8 × 8 digits (not MNIST)", "mnist": "MNIST"}
        return names.get(self.data, "your own arrays")

    @property
    def title(self) -> str:
        task = f", {self.grouping}" if self.grouping else ""
        return f"Two-layer network on {self.data_title}{task}"

    @property
    def scale(self) -> Scale:
        return Scale("easiness", "linear", None, None, None)

    @property
    def size(self) -> int:
        return self.hidden * (DIGIT_PIXELS if self.data == "digits" else MNIST_PIXELS)

    @property
    def why_no_oracle(self) -> str:
        return "its accuracy on an image is not known before it answers"

    def prepare(self, inputs: Inputs, seed: int) -> None:
        from lawgold.learners.mlp.teacher import material_for

        material_for(self, inputs, seed)

    def build(self, specs: Sequence[Self], setup: "Setup") -> "LearnerBatch":
        from lawgold.learners.mlp.learner import StudentBatch

        return StudentBatch(specs, setup)
