"""What each measurement means: for the attributes' docstrings, the manual and the page."""

MEANINGS = {
    "object": "The number of the object: one connected piece of skeleton.",
    "strand": "The number of the strand: one unbranched curve, followed through crossings.",
    "branch": "The number of the branch: the curve between two ends or junctions.",
    "number": "It stays through edits and pruning, so the numbers may have gaps.",
    "label": "Its value in a label image, or else its number again.",
    "tip_to_tip_length": "What a tape along the middle would give, from tip to tip, in units.",
    "length": "Along the smooth skeleton, which ends short of each tip, in units. "
    "An object's counts all its branches.",
    "chord": "The straight distance between the two ends, in units.",
    "tortuosity": "The length over the straight distance between the ends. None for a loop.",
    "orientation": "Of the chord: 0 to 180 degrees anticlockwise from the x axis; None for a loop.",
    "mean_width": "The mean width, in units; for an object, along its longest way.",
    "median_width": "The median width, in units. It minds a junction's bulge least.",
    "min_width": "The least width, in units.",
    "max_width": "The greatest width, in units; for an object, along its longest way.",
    "area": "What the object covers, in square units.",
    "ends": "How many free ends the skeleton has.",
    "junctions": "How many places there are where three or more branches meet.",
    "loops": "How many closed rings the skeleton has.",
    "order": "Strahler order: 1 at the tips, and higher towards the thickest part.",
    "angle": "Degrees by which it turns away from its parent. None for a first branch.",
    "touches_border": "Whether it reaches the edge of the picture or region, and may be cut off.",
    "track": "In a film, the number that it keeps from frame to frame. Else None.",
}
