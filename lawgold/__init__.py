"""Perceptual learning in MT neurons (Law & Gold 2009), and the 85 % rule (Wilson et al. 2019)."""

from lawgold._lazy import exports

__version__ = "0.1.0"

__getattr__, __dir__ = exports(
    __name__,
    {
        "analytic": "",
        "export": "",
        "plot": "",
        "analysis.choices": "choice_probability",
        "analysis.learning": "learning_curves",
        "analysis.neurons": "neurometric_thresholds neuron_map",
        "analysis.readout": "optimal_readout weight_map",
        "analysis.rotation": "specificity",
        "meanfield": "compare predict",
        "errors": "InputError",
        "experiment": "Evaluation Experiment Phase Record Scale Task preset read_experiment",
        "experiment.baselines": "MLP Bayesian Gradient LogisticPerceptron Perceptron",
        "experiment.mt": "MT",
        "experiment.schedules": "ConstantStimuli Fixed Oracle Ramp Replay RunningAverage UpDown "
        "WeightedUpDown",
        "experiment.spiking": "NeuronModel Spiking",
        "learners.spiking.monitors": "monitors",
        "recipes.base": "reproduce",
        "results": "experiment_of load save",
        "running": "evaluate run",
        "psychometrics.counts": "fit_counts",
        "psychometrics.estimate": "Fit",
        "psychometrics.fitting": "fit",
        "scanning": "scan",
        "analysis.optimum": "optimum",
        "staircase": "Staircase",
        "status": "Status",
    },
)
