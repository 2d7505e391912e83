from .comparison import compare as compare, prediction_for as prediction_for
from .predicting import predict as predict
