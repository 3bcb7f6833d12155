"""Training several runs at once in one process, since one small graph cannot fill a GPU."""

import traceback
from collections import deque
from collections.abc import Generator, Iterable

from gearflow.training.loop import Run
from gearflow.training.outcome import Outcome

MOST_AT_ONCE = 16  # PyTorch has 32 streams for each GPU, and runs must not share one


def interleave(runs: Iterable[Run], at_once: int) -> Generator[tuple[Run, Outcome | BaseException], None, None]:
    """Each run as it ends, with the outcome that it would have had alone, or with what it raised.

    The runs take turns. In its turn, a replayed run reads its last epochs and queues more on its own stream, which
    the GPU works on during the others' turns. An eager run trains to its end in one turn, so two plug-ins never meet.
    A run is taken from `runs` only when there is room for it.
    """
    if not 1 <= at_once <= MOST_AT_ONCE:
        raise ValueError(f"from 1 to {MOST_AT_ONCE} runs can train at once, and not {at_once}")
    waiting = iter(runs)
    # Lane 0 is left to whatever the caller trains in between.
    turns: deque[tuple[int, Run | None]] = deque((lane, None) for lane in range(1, at_once + 1))
    try:
        while turns:
            lane, run = turns[0]
            if not (run := run or next(waiting, None)):
                turns.popleft()
                continue
            turns[0] = lane, run
            if (end := _turn(run, lane)) is None:
                turns.rotate(-1)
            else:
                turns[0] = lane, None
                yield run, end
    finally:
        for _, run in turns:
            if run:
                run.close()


def _turn(run: Run, lane: int) -> Outcome | BaseException | None:
    try:
        return run.advance(lane)
    except (Exception, SystemExit) as error:  # a plug-in may raise either, and must not end the others
        cause: BaseException | None = error
        while cause:  # the frames would keep the run's memory for as long as the error lives
            traceback.clear_frames(cause.__traceback__)
            cause = cause.__context__
        return error
