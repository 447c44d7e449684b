"""Where networks are trained."""

import torch

from sepsis_dice.errors import InputError


def find_device(name: str) -> torch.device:
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())] if name != "cpu" else []
    known = ["cpu", *(["cuda", *gpus] if gpus else [])]
    if name not in known:
        raise InputError(f"device is {name!r}, but PyTorch finds only {', '.join(known)}.")
    return torch.device(name)
