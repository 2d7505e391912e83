from . import plot as plot
from ._support.errors import InputError as InputError
from .tables.options import TableOptions as TableOptions
from ._support.status import Status as Status
from .analysis.choices import choice_probability as choice_probability
from .analysis.learning import learning_curves as learning_curves
from .analysis.neurons import (
    neurometric_thresholds as neurometric_thresholds,
    neuron_map as neuron_map,
)
from .analysis.optimum import optimum as optimum
from .analysis.readout import optimal_readout as optimal_readout, weight_map as weight_map
from .analysis.rotation import specificity as specificity
from .experiment import (
    Condition as Condition,
    Experiment as Experiment,
    Phase as Phase,
    preset as preset,
    read_experiment as read_experiment,
)
from .learners.gradient.parameters import Gradient as Gradient
from .learners.linear.parameters import (
    Bayesian as Bayesian,
    LogisticPerceptron as LogisticPerceptron,
    Perceptron as Perceptron,
)
from .learners.mlp.parameters import MLP as MLP
from .learners.mt.parameters import MT as MT
from .learners.spiking.model import NeuronModel as NeuronModel
from .learners.spiking.monitors import monitors as monitors
from .learners.spiking.parameters import Spiking as Spiking
from .observers.learning.inference import Inference as Inference
from .observers.learning.inferring import infer as infer
from .observers.matching import match as match
from .observers.psychometrics.counts import fit_counts as fit_counts
from .observers.psychometrics.estimate import Fit as Fit
from .observers.psychometrics.fitting import fit as fit
from .observers.staircase import Staircase as Staircase
from .parameters.evaluation import Evaluation as Evaluation
from .parameters.feedback import Feedback as Feedback
from .parameters.interventions import (
    Forgetting as Forgetting,
    Lesion as Lesion,
    Microstimulation as Microstimulation,
    Retuning as Retuning,
)
from .parameters.record import Record as Record
from .parameters.scale import Scale as Scale
from .parameters.task import Task as Task
from .recipes.base import reproduce as reproduce
from .results import export as export
from .results.description import experiment_of as experiment_of
from .results.files import load as load, save as save
from .schedules.oracle.parameters import Oracle as Oracle
from .schedules.planned.parameters import (
    ConstantStimuli as ConstantStimuli,
    Fixed as Fixed,
    Ramp as Ramp,
)
from .schedules.replay.parameters import Replay as Replay
from .schedules.staircase.parameters import (
    RunningAverage as RunningAverage,
    UpDown as UpDown,
    WeightedUpDown as WeightedUpDown,
)
from .simulation.responses import responses as responses
from .simulation.running import evaluate as evaluate, run as run
from .simulation.scans.driver import scan as scan
from .theory import analytic as analytic
from .theory.meanfield import compare as compare, predict as predict

__version__: str
