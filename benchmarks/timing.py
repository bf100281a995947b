import math
import time
from statistics import fmean


def best_times(contenders, inputs, rounds):
    """Mean seconds for an input, each at its best round. Rounds alternate; the first warms up."""
    best = {name: [math.inf] * len(inputs) for name in contenders}
    for _ in range(rounds + 1):
        for name, work in contenders.items():
            for place, each in enumerate(inputs):
                began = time.perf_counter()
                work(each)
                best[name][place] = min(best[name][place], time.perf_counter() - began)
    return {name: fmean(times) for name, times in best.items()}
