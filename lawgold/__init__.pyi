from . import plot as plot
from .results import export as export
from .theory import analytic as analytic
from .analysis.choices import choice_probability as choice_probability
from .analysis.learning import learning_curves as learning_curves
from .observers.matching import match as match
from .analysis.neurons import (
    neurometric_thresholds as neurometric_thresholds,
    neuron_map as neuron_map,
)
from .analysis.optimum import optimum as optimum
from .analysis.readout import optimal_readout as optimal_readout, weight_map as weight_map
from .analysis.rotation import specificity as specificity
from ._support.errors import InputError as InputError
from .experiment import (
    Evaluation as Evaluation,
    Experiment as Experiment,
    Phase as Phase,
    Record as Record,
    Scale as Scale,
    Task as Task,
    preset as preset,
    read_experiment as read_experiment,
)
from .learners.baselines import (
    MLP as MLP,
    Bayesian as Bayesian,
    Gradient as Gradient,
    LogisticPerceptron as LogisticPerceptron,
    Perceptron as Perceptron,
)
from .learners.mt.parameters import MT as MT
from .schedules.parameters import (
    ConstantStimuli as ConstantStimuli,
    Fixed as Fixed,
    Oracle as Oracle,
    Ramp as Ramp,
    Replay as Replay,
    RunningAverage as RunningAverage,
    UpDown as UpDown,
    WeightedUpDown as WeightedUpDown,
)
from .learners.spiking.parameters import NeuronModel as NeuronModel, Spiking as Spiking
from .learners.spiking.monitors import monitors as monitors
from .theory.meanfield import compare as compare, predict as predict
from .observers.psychometrics.counts import fit_counts as fit_counts
from .observers.psychometrics.estimate import Fit as Fit
from .observers.psychometrics.fitting import fit as fit
from .recipes.base import reproduce as reproduce
from .results.files import experiment_of as experiment_of, load as load, save as save
from .simulation.running import evaluate as evaluate, run as run
from .simulation.scans.driver import scan as scan
from .observers.staircase import Staircase as Staircase
from ._support.status import Status as Status

__version__: str
