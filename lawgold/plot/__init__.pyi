from . import baselines as baselines, beyond as beyond, lawgold2009 as lawgold2009, theory as theory
from .sides import bias_curve as bias_curve, choice_curve as choice_curve
from .fits import fit as fit, thresholds as thresholds
from .observer import inference as inference
from .learning import (
    lapse_curve as lapse_curve,
    learning_curves as learning_curves,
    threshold_curve as threshold_curve,
)
from .matching import match as match
from .neurons import (
    choice_probability as choice_probability,
    choice_probability_curve as choice_probability_curve,
    neurometric_thresholds as neurometric_thresholds,
    specificity as specificity,
)
from .overview import analyses as analyses
from .pools import confusion as confusion
from .readout import weight_map as weight_map, weight_profile as weight_profile
from .runs import (
    accuracy as accuracy,
    levels as levels,
    precision as precision,
    psychometric as psychometric,
    summary as summary,
    weights as weights,
)
from .scans import scan as scan
from .spikes import (
    chronometric as chronometric,
    decision_variable as decision_variable,
    firing_rate as firing_rate,
    has_spikes_summary as has_spikes_summary,
    raster as raster,
    spikes_summary as spikes_summary,
)
from .style import save as save
