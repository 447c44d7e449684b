"""Where networks are trained, and on how many threads."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from threadpoolctl import threadpool_limits

from sepsis_dice.errors import InputError

_DECISIONS_PER_THREAD = 100_000


def find_device(name: str) -> torch.device:
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())] if name != "cpu" else []
    known = ["cpu", *(["cuda", *gpus] if gpus else [])]
    if name not in known:
        raise InputError(f"device is {name!r}, but PyTorch finds only {', '.join(known)}.")
    return torch.device(name)


@contextmanager
def threads_for(decisions: int) -> Iterator[None]:
    """Idle threads spin. More than the table can occupy, or BLAS's beside them, slow a fit down."""
    allowed = torch.get_num_threads()
    torch.set_num_threads(min(allowed, max(1, decisions // _DECISIONS_PER_THREAD)))
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        torch.set_num_threads(allowed)
