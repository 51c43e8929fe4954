"""The distogram network (Senior et al. 2020), on the attention of a language model."""

from dihedb.deep.distogram.prediction import predict, predict_distogram

__all__ = ["predict", "predict_distogram"]
