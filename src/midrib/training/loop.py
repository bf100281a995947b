"""The one training loop, for every network, on one process or several."""

import math
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from itertools import count
from statistics import fmean

import torch
from accelerate import Accelerator

from midrib.console import progress_bar, say
from midrib.errors import TrainingError
from midrib.nn.build import run_network
from midrib.nn.network import Network
from midrib.nn.ridge import RidgeNetwork
from midrib.training import run as runs
from midrib.training.data import Part
from midrib.training.feed import Batch, feed
from midrib.training.optimiser import build_optimiser, rate_factor
from midrib.training.run import Measure, Plan, Run, State
from midrib.training.teacher import imitation_loss
from midrib.training.validation import validation_f

_VALIDATIONS = (0.3, 0.6, 0.8, 0.9, 1)  # the progress at which each is due
_LOSS_POINTS = 100
_CHECKPOINT_SECONDS = 120
_FINISHING_SHARE, _FINISHING_SECONDS = 0.15, 90  # of --minutes, kept for validating and exporting


def make_accelerator() -> Accelerator:
    """With bfloat16 wherever the hardware has it, since it is several times faster."""
    on_cpu = not torch.accelerator.is_available()
    if on_cpu:
        features = torch.cpu.get_capabilities()
        bfloat16 = features.get("avx512_bf16") or features.get("amx_bf16")
    else:
        bfloat16 = torch.cuda.is_available() and torch.cuda.is_bf16_supported(False)
        torch.backends.cuda.enable_cudnn_sdp(False)  # it would compile anew for each shape
    return Accelerator(cpu=on_cpu, mixed_precision="bf16" if bfloat16 else "no")


class Trainer:
    def __init__(
        self,
        network: Network,
        plan: Plan,
        parts: Sequence[Part],
        run: Run,
        accelerator: Accelerator,
        teacher: RidgeNetwork | None = None,
    ) -> None:
        self.plan, self.parts, self.run, self.accelerator = plan, parts, run, accelerator
        self.schedule = plan.recipe.schedule
        self.network = network
        for each in filter(None, (network, teacher)):
            each.to(accelerator.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._teacher = teacher and accelerator.prepare_model(teacher.eval(), evaluation_mode=True)
        self.optimiser = build_optimiser(network, self.schedule)
        self.state = State()
        self._model = accelerator.prepare(network)

    def restore(self) -> None:
        tensors, self.state = runs.read_tensors(self.run.checkpoint_file)
        runs.restore_optimiser(self.optimiser, tensors)
        self.network.load_state_dict(tensors)

    def train(self, spent: float = 0) -> None:
        """Go on to the end of the schedule. `spent` seconds went on starting up."""
        accelerator, state = self.accelerator, self.state
        started = time.monotonic() - state.seconds - spent
        saved = state.seconds
        losses: list[float] = []
        progress = self._progress(state.step, state.seconds)
        steps = ((step, self._progress(step, self.state.seconds)) for step in count(state.step))
        with (
            _stop_requests() as stop,
            closing(feed(self.parts, self.plan, accelerator, steps)) as batches,
            progress_bar(shown=accelerator.is_main_process) as bar,
        ):
            task = bar.add_task("training", total=1)
            while progress < 1:
                step, before = self.state.step + 1, progress
                loss = self._step(next(batches), progress)
                # Every process must see the same clock, loss and wish to stop.
                loss, seconds, stopping = self._mean(
                    loss, time.monotonic() - started, stop.is_set()
                )
                losses.append(loss)
                progress = self._progress(step, seconds)
                history = list(self.state.history)
                if int(progress * _LOSS_POINTS) > int(before * _LOSS_POINTS):
                    history.append(Measure(step=step, seconds=seconds, loss=fmean(losses)))
                    losses.clear()
                self.state = State(step=step, seconds=seconds, history=history)
                validating = any(before < due <= progress for due in _VALIDATIONS)
                if accelerator.is_main_process:
                    if validating:
                        self._validate()
                    if validating or stopping or seconds - saved > _CHECKPOINT_SECONDS:
                        self._save()
                        saved = seconds
                bar.update(task, completed=progress, description=f"step {step}, loss {loss:.3f}")
                if stopping:
                    accelerator.wait_for_everyone()
                    raise KeyboardInterrupt(f"stopped at step {step}; go on with --resume")

    def _progress(self, step: int, seconds: float) -> float:
        if self.plan.minutes is None:
            return min(1, step / self.schedule.steps)
        budget = 60 * self.plan.minutes
        return min(1, seconds / (budget - min(_FINISHING_SHARE * budget, _FINISHING_SECONDS)))

    def _step(self, batches: list[Batch], progress: float) -> float:
        accelerator, losses = self.accelerator, []
        # Processes average their gradients; this makes it the mean over all examples of the step.
        weight = accelerator.num_processes / (self.schedule.batch * self.schedule.accumulate)
        for batch in batches:
            with nullcontext() if batch is batches[-1] else accelerator.no_sync(self._model):
                loss = weight * self._loss(batch).sum()
                accelerator.backward(loss)
            losses.append(loss.detach())
        limit = self.schedule.clip or math.inf
        if not torch.nn.utils.clip_grad_norm_(self.network.parameters(), limit).isfinite():
            kept = self.run.checkpoint_file
            raise TrainingError(
                f"the loss turned NaN at step {self.state.step + 1}; try a lower schedule.rate"
                + (f". The last good checkpoint is {kept}" if kept.exists() else "")
            )
        for group in self.optimiser.param_groups:
            group["lr"] = group["peak"] * rate_factor(self.schedule, progress)
        self.optimiser.step()
        self.optimiser.zero_grad()
        return float(sum(losses))

    def _loss(self, batch: Batch) -> torch.Tensor:
        outputs = self._model(batch["picture"])
        loss = self.network.loss(outputs, batch)
        if self._teacher is None:
            return loss
        imitation = imitation_loss(self._teacher, batch["picture"], outputs)
        return loss.lerp(imitation, self.schedule.imitation)

    def _mean(self, *values: float) -> list[float]:
        here = torch.tensor(values, dtype=torch.float32, device=self.accelerator.device)
        return list(self.accelerator.reduce(here, "mean").tolist())

    def _validate(self) -> None:
        state = self.state
        f = validation_f(partial(run_network, self.network), self.plan.recipe.sizing, self.parts)
        say(f"step {state.step}: validation F {f:.3f}")
        best = max((each.validation_f or 0 for each in state.history if each.step), default=0)
        state.history.append(Measure(step=state.step, seconds=state.seconds, validation_f=f))
        if f >= best:
            runs.write_tensors(self.run.best_file, self.network.state_dict(), state)

    def _save(self) -> None:
        tensors = self.network.state_dict() | runs.optimiser_tensors(self.optimiser)
        runs.write_tensors(self.run.checkpoint_file, tensors, self.state)
        self.run.write_metrics(self.state.history)


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Ctrl-C and SIGTERM only set a flag, so that the step ends and a checkpoint is written."""
    stop = threading.Event()
    in_main_thread = threading.current_thread() is threading.main_thread()
    signals = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
    previous = {each: signal.signal(each, lambda *_: stop.set()) for each in signals}
    try:
        yield stop
    finally:
        for each, handler in previous.items():
            signal.signal(each, handler)
