"""The one training loop, for every network, on one process or several."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import partial
from itertools import count
from statistics import fmean

import torch
from accelerate import Accelerator

from midrib.base.console import progress_bar, say
from midrib.base.errors import TrainingError
from midrib.nn.build import run_network
from midrib.nn.network import Network
from midrib.nn.ridge import RidgeNetwork
from midrib.nn.transformer import Block
from midrib.training import budget
from midrib.training import run as runs
from midrib.training.data import Part
from midrib.training.feed import Batch, feed
from midrib.training.model import ModelWriter, graph_for
from midrib.training.optimiser import build_optimiser, rate_factor
from midrib.training.run import Measure, Plan, Run, State
from midrib.training.stopping import Stop, stop_requests
from midrib.training.teacher import imitation_loss
from midrib.training.validation import validation_f

_VALIDATIONS = (0.3, 0.6, 0.8, 0.9, 1)  # the progress at which each is due
_LOSS_POINTS = 100
_CHECKPOINT_SECONDS = 120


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
        self.plan, self._parts, self.run, self.accelerator = plan, parts, run, accelerator
        self.schedule = plan.recipe.schedule
        self.network = network
        for each in filter(None, (network, teacher)):
            each.to(accelerator.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
            for block in each.modules() if self.schedule.compile else ():
                if isinstance(block, Block):
                    block.compile(dynamic=True)
        self._teacher = teacher and accelerator.prepare_model(teacher.eval(), evaluation_mode=True)
        self.optimiser = build_optimiser(network, self.schedule)
        if accelerator.is_main_process:
            self.write_model = ModelWriter(run.folder, plan, graph_for(plan, run.folder))
        self.state, self.started = State(), time.monotonic()
        self._model = accelerator.prepare(network)

    @property
    def parts(self) -> list[Part]:
        return budget.validating_on(self._parts, self.state.validation_images)

    def restore(self) -> None:
        tensors, self.state = runs.read_tensors(self.run.checkpoint_file)
        runs.restore_optimiser(self.optimiser, tensors, self.network)
        self.network.load_state_dict(self.network.adapted(tensors))

    def fit_budget(self) -> None:
        if self.plan.minutes and not self.state.closing_seconds:
            forward, sizing = partial(run_network, self.network), self.plan.recipe.sizing
            count, seconds = self._mean(
                *budget.affordable(forward, sizing, self._parts, self.plan.minutes)
            )
            update = {"validation_images": int(count), "closing_seconds": seconds}
            self.state = self.state.model_copy(update=update)

    def train(self, began: float) -> None:
        """Go on to the end of the schedule. The time since `began` counts towards it."""
        self.started = began - self.state.seconds
        with stop_requests() as stop:
            try:
                self._train(stop)
            except KeyboardInterrupt:
                if self.accelerator.is_main_process:
                    self._save()
                self.accelerator.wait_for_everyone()
                raise KeyboardInterrupt(
                    f"stopped at step {self.state.step}. The run serves as a model, "
                    "with its best weights so far; go on with --resume"
                ) from None

    def _train(self, stop: Stop) -> None:
        accelerator, state = self.accelerator, self.state
        saved = state.seconds
        losses: list[float] = []
        progress = self._progress(state.step, state.seconds)
        steps = ((step, self._progress(step, self.state.seconds)) for step in count(state.step))
        # Several processes must leave together, and compiled code takes no hooks.
        interruptible = accelerator.num_processes == 1 and not self.schedule.compile
        watched = [self.network, self._teacher] if interruptible else []
        with (
            closing(feed(self.parts, self.plan, self.network, accelerator, steps)) as batches,
            progress_bar(shown=accelerator.is_main_process) as bar,
            stop.watching(*filter(None, watched)),
        ):
            task = bar.add_task("training", total=1)
            self._validate_if_due(progress, stop)
            while progress < 1:
                step, before = self.state.step + 1, progress
                with _undone_if_stopped(self.network):
                    loss = self._step(next(batches), progress)
                # Every process must see the same clock, loss and wish to stop.
                spent = time.monotonic() - self.started
                loss, seconds, stopping = self._mean(loss, spent, stop.wanted)
                losses.append(loss)
                progress = self._progress(step, seconds)
                history = list(self.state.history)
                if int(progress * _LOSS_POINTS) > int(before * _LOSS_POINTS):
                    history.append(Measure(step=step, seconds=seconds, loss=fmean(losses)))
                    losses.clear()
                update = {"step": step, "seconds": seconds, "history": history}
                self.state = self.state.model_copy(update=update)
                if stopping:
                    raise KeyboardInterrupt
                validated = self._validate_if_due(progress, stop)
                if validated or seconds - saved > _CHECKPOINT_SECONDS:
                    saved = seconds
                    if accelerator.is_main_process:
                        self._save()
                bar.update(task, completed=progress, description=f"step {step}, loss {loss:.3f}")
            if self._mean(stop.wanted)[0]:
                raise KeyboardInterrupt

    def _progress(self, step: int, seconds: float) -> float:
        if self.plan.minutes is None:
            return min(1, step / self.schedule.steps)
        return min(1, seconds / (60 * self.plan.minutes - self.state.closing_seconds))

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

    def _validate_if_due(self, progress: float, stop: Stop) -> bool:
        """One that a stop cuts short is still due when the run resumes."""
        state, done = self.state, self._validations()
        last = self._progress(done[-1].step, done[-1].seconds) if done else 0
        dues = _VALIDATIONS if self.schedule.keep == "best" else (1,)
        if not self.accelerator.is_main_process or not any(last < due <= progress for due in dues):
            return False
        with suppress(KeyboardInterrupt), stop.watching(self.network):
            forward = partial(run_network, self.network)
            f = validation_f(forward, self.plan.recipe.sizing, self.parts)
            say(f"step {state.step}: validation F {f:.3f}")
            state.history.append(Measure(step=state.step, seconds=state.seconds, validation_f=f))
            if len(dues) == 1 or all(f >= (each.validation_f or 0) for each in done):
                runs.write_tensors(self.run.best_file, self.network.state_dict(), state)
                self._write_model()
        return True

    def _validations(self) -> list[Measure]:
        return [each for each in self.state.history if each.step and each.validation_f is not None]

    def _write_model(self) -> None:
        self.write_model(self.network, self.parts, self.state.step)

    def _save(self) -> None:
        tensors = self.network.state_dict() | runs.optimiser_tensors(self.optimiser)
        runs.write_tensors(self.run.checkpoint_file, tensors, self.state)
        if not self._validations():
            self._write_model()
        self.run.write_metrics(self.state.history)


@contextmanager
def _undone_if_stopped(network: Network) -> Iterator[None]:
    """Half a step has changed no weight, but has changed the statistics of normalisation."""
    before = [each.clone() for each in network.buffers()]
    try:
        yield
    except KeyboardInterrupt:
        for buffer, values in zip(network.buffers(), before, strict=True):
            buffer.copy_(values)
        raise
