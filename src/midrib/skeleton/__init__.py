"""The one result type, and its parts."""

from midrib.skeleton.parts import Branch, Curve, Node, Object
from midrib.skeleton.skeleton import Skeleton, skeletonize
from midrib.skeleton.units import PixelSize

__all__ = ["Branch", "Curve", "Node", "Object", "PixelSize", "Skeleton", "skeletonize"]
