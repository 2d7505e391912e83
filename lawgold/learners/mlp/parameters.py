"""The parameters of the network. The defaults are those of Wilson et al. (2019)."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from pydantic import StringConstraints, model_validator

from lawgold._support.inputs import DataSet, Inputs
from lawgold.learners.mlp import arrays
from lawgold.learners.parameters import BatchedLearner
from lawgold.parameters.base import Values
from lawgold.parameters.fields import Affects, When, field
from lawgold.parameters.scale import Scale
from lawgold.parameters.task import Task

if TYPE_CHECKING:
    from lawgold.learners.batch import LearnerBatch, Setup

DIGIT_PIXELS, MNIST_PIXELS = 64, 400
DIGITS = 10
Held = Annotated[str, StringConstraints(pattern=f"^{arrays.PREFIX}")]


class MLP(BatchedLearner):
    """A two-layer network that sorts images, which a trained teacher has ranked by easiness.

    `data` may be a folder with `train-images-idx3-ubyte`, `train-labels-idx1-ubyte` and the two
    `t10k` files, gzipped or not. An .npz file holds `images` and `labels`, and optionally
    `test_images` and `test_labels`; or `x_train`, `y_train`, `x_test` and `y_test`. It is never
    unpickled. In Python a tuple holds those two or four arrays, of which a process keeps one copy
    until it ends. `mnist` comes from OpenML, and is cached in ~/scikit_learn_data.

    Your own labels must be `choices` classes, of any type, unless you set a `task`. Without a test
    set, a fixed fifth of each class is held out. Images, as (image, row, column), lose their
    `border`, are divided by the largest training value, and have their own means subtracted. In a
    table, as (example, feature), each column is centred and divided by its range, and the whole is
    scaled so that an example is about as long as an MNIST image. An example may have up to 65,536
    values.

    All replicates and cells with the same seed, data, task and network share one teacher, whose
    `teacher_accuracy` is on the training images. With two classes, a student is redrawn until it
    meets `imbalance`, on 1,000 training images of each. The teacher and pre-training always have
    the labels, and learn one image at a time.

    With more than two classes there is an output for each, and a softmax. Easiness is the teacher's
    output for the right class, less its largest other, before the softmax. Learning raises the
    probability P of what the feedback says: the class, if rewarded or told the answer, and
    otherwise "not the one chosen". The loss `cross-entropy` is −log P. `squared`, ½(1 − P)², leaves
    some of ten classes unlearned for thousands of trials. Classes of digits differ in size unless
    there are 2, 5 or 10.
    """

    precision_means: ClassVar[str] = "proportion correct on the test images"
    variables: ClassVar[dict[str, str]] = {
        "teacher_accuracy": "the teacher's proportion correct on the training images"
    }
    design_keys: ClassVar = ("feedback.share", "feedback.false_share", "feedback.kind")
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
        "How the digits make the classes: by their remainder, as odd against even, or in ranges, "
        "as 5 and above against the rest. By default parity, but your own arrays keep theirs.",
    )
    choices: int = field(2, "Classes. With 10, each digit is its own.", ge=2, le=360)
    border: int | None = field(
        None, "Pixels cut from each edge. By default 4 from 28 × 28 images, else 0.", ge=0
    )
    hidden: int = field(50, "Hidden units.", ge=1, le=10_000)
    loss: Literal["squared", "cross-entropy"] | None = field(
        None, "What learning lowers. By default squared with two classes, and else cross-entropy."
    )
    learning_rate: float = field(
        0.1, "The student's step for each image.", affects=Affects.LEARNER, ge=0, le=1e6
    )
    teacher_learning_rate: float = field(0.1, "The teacher's step.", gt=0, le=1e6)
    teacher_epochs: int = field(10, "The teacher's passes over the training set.", ge=1, le=10_000)
    imbalance: float = field(
        0.1,
        "The most by which a new student's accuracy may differ between classes.",
        When("learner.choices", 2),
        gt=0,
        le=1,
    )
    pretraining: int = field(500, "Random images learned before the first trial.", ge=0, le=10**8)
    no_repeat: int = field(50, "Trials for which an image is not shown again.", ge=0, le=100_000)

    @classmethod
    def _clean(cls, name: str, value: object) -> object:
        if name == "data" and not isinstance(value, str | Path | DataSet):
            value = arrays.hold(value)
        return super()._clean(name, value)

    @model_validator(mode="after")
    def _enough_digits(self) -> Self:
        if self.grouping and self.choices > DIGITS:
            raise ValueError(f"learner.choices is {self.choices}, but there are {DIGITS} digits.")
        return self

    @property
    def own_data(self) -> bool:
        if isinstance(self.data, DataSet):
            return self.data.path.suffix.lower() == ".npz"
        return self.data.startswith(arrays.PREFIX)

    @property
    def grouping(self) -> str | None:
        return self.task or (None if self.own_data else "parity")

    @property
    def squared(self) -> bool:
        """With many classes, the squared error leaves some unlearned for thousands of trials."""
        return self.loss == "squared" if self.loss else self.choices == 2

    @property
    def data_title(self) -> str:
        if isinstance(self.data, DataSet):
            return f"the images in {self.data.path.name}"
        names = {"digits": "scikit-learn's 8 × 8 digits (not MNIST)", "mnist": "MNIST"}
        return names.get(self.data, "your own arrays")

    @property
    def title(self) -> str:
        parts = [f"Two-layer network on {self.data_title}"]
        if self.grouping and self.choices < DIGITS:
            parts.append(self.grouping)
        if self.choices > 2:
            parts.append(f"{self.choices} classes")
        return ", ".join(parts)

    @property
    def scale(self) -> Scale:
        return Scale("easiness", "linear", None, None, None)

    @property
    def size(self) -> int:
        return self.hidden * (DIGIT_PIXELS if self.data == "digits" else MNIST_PIXELS)

    def why_no_oracle(self, choices: int) -> str:
        return "its accuracy on an image is not known before it answers"

    def choices_in(self, task: Task) -> int:
        return self.choices

    def prepare(self, inputs: Inputs, seed: int) -> None:
        from lawgold.learners.mlp.teacher import material_for

        material_for(self, inputs, seed)

    def build(self, specs: Sequence[Self], setup: "Setup") -> "LearnerBatch":
        from lawgold.learners.mlp.learner import StudentBatch

        return StudentBatch(specs, setup)
