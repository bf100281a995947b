"""Pictures with skeleton labels, in every layout that midrib reads."""

from midrib.datasets.dataset import Dataset, Pair
from midrib.datasets.labels import Label
from midrib.datasets.layouts import open_dataset

__all__ = ["Dataset", "Label", "Pair", "open_dataset"]
