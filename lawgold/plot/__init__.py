"""Figures: a result goes in, and a Matplotlib Figure comes out. None needs a display."""

from lawgold._lazy import exports

__getattr__, __dir__ = exports(
    __name__,
    {
        "baselines": "",
        "fits": "fit thresholds",
        "learning": "lapse_curve learning_curves threshold_curve",
        "neurons": "choice_probability choice_probability_curve neurometric_thresholds specificity",
        "overview": "analyses",
        "readout": "weight_map weight_profile",
        "runs": "accuracy levels precision psychometric summary weights",
        "scans": "scan",
        "spikes": "chronometric decision_variable firing_rate has_spikes_summary raster spikes_summary",
        "style": "save",
        "theory": "",
    },
)
