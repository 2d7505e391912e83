from . import analytic as analytic, export as export, plot as plot
from .analysis.choices import choice_probability as choice_probability
from .analysis.learning import learning_curves as learning_curves
from .analysis.matching import match as match
from .analysis.neurons import (
    neurometric_thresholds as neurometric_thresholds,
    neuron_map as neuron_map,
)
from .analysis.optimum import optimum as optimum
from .analysis.readout import optimal_readout as optimal_readout, weight_map as weight_map
from .analysis.rotation import specificity as specificity
from .errors import InputError as InputError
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
from .experiment.baselines import (
    MLP as MLP,
    Bayesian as Bayesian,
    Gradient as Gradient,
    LogisticPerceptron as LogisticPerceptron,
    Perceptron as Perceptron,
)
from .experiment.mt import MT as MT
from .experiment.schedules import (
    ConstantStimuli as ConstantStimuli,
    Fixed as Fixed,
    Oracle as Oracle,
    Ramp as Ramp,
    Replay as Replay,
    RunningAverage as RunningAverage,
    UpDown as UpDown,
    WeightedUpDown as WeightedUpDown,
)
from .experiment.spiking import NeuronModel as NeuronModel, Spiking as Spiking
from .learners.spiking.monitors import monitors as monitors
from .meanfield import compare as compare, predict as predict
from .psychometrics.counts import fit_counts as fit_counts
from .psychometrics.estimate import Fit as Fit
from .psychometrics.fitting import fit as fit
from .recipes.base import reproduce as reproduce
from .results import experiment_of as experiment_of, load as load, save as save
from .running import evaluate as evaluate, run as run
from .scanning.driver import scan as scan
from .staircase import Staircase as Staircase
from .status import Status as Status

__version__: str
