import time


def best_times(contenders, inputs, rounds):
    """Mean seconds for an input, each at its best round. Rounds alternate; the first warms up."""
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds + 1):
        for name, work in contenders.items():
            began = time.perf_counter()
            for each in inputs:
                work(each)
            best[name] = min(best[name], (time.perf_counter() - began) / len(inputs))
    return best
