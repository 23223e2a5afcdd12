"""Support vector machines on plain arrays, with scikit-learn's names, solved by cvxopt.

Only fitting imports cvxopt. A fitted machine goes to and from plain numbers with `to_json` and
`from_json`, and needs nothing but numpy.
"""

from sealseg.svm.classifier import FORMS, LOSSES, SVC
from sealseg.svm.clustering import SupportVectorClustering
from sealseg.svm.kernels import KERNELS, Kernel
from sealseg.svm.machine import Machine
from sealseg.svm.multiclass import STRATEGIES, Multiclass
from sealseg.svm.platt import Platt
from sealseg.svm.regression import SVR
from sealseg.svm.svdd import DataDescription
from sealseg.svm.tuning import cross_validate, tune

__all__ = [
    "FORMS",
    "KERNELS",
    "LOSSES",
    "STRATEGIES",
    "SVC",
    "SVR",
    "DataDescription",
    "Kernel",
    "Machine",
    "Multiclass",
    "Platt",
    "SupportVectorClustering",
    "cross_validate",
    "tune",
]
