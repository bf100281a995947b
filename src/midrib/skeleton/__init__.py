"""The one result type, and its parts."""

from midrib.skeleton.from_masks import skeletonize
from midrib.skeleton.parts import Branch, Curve, Node, Object, Strand
from midrib.skeleton.skeleton import Skeleton

__all__ = ["Branch", "Curve", "Node", "Object", "Skeleton", "Strand", "skeletonize"]
