"""Puts a model, and PyTorch, in the state that a recording needs, and back."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

import torch

from .libraries.base import patched


@contextlib.contextmanager
def undisturbed(model: torch.nn.Module) -> Iterator[None]:
    """Gives eval mode and exact float32. Afterwards it undoes that, and whatever the forward has changed."""
    cards = {parameter.device.index for parameter in model.parameters() if parameter.is_cuda}
    with contextlib.ExitStack() as stack:
        stack.enter_context(_restored(model))
        stack.enter_context(torch.random.fork_rng(cards))
        # In inference mode, tensors do not count their changes in place.
        stack.enter_context(torch.inference_mode(False))
        for method in ("__enter__", "__exit__"):
            stack.enter_context(patched(torch.inference_mode, method, lambda *_: None))
        stack.enter_context(torch.no_grad())
        for backend in (torch.backends.cuda.matmul, torch.backends.cudnn) if cards else ():
            stack.enter_context(patched(backend, "allow_tf32", False))
        model.eval()
        yield


@contextlib.contextmanager
def _restored(model: torch.nn.Module) -> Iterator[None]:
    attributes = [vars(module) for module in model.modules()]
    containers: list[Any] = attributes + [x for own in attributes for x in own.values() if isinstance(x, (dict, list))]
    saved = [(own, dict(own) if isinstance(own, dict) else list(own)) for own in containers]
    tensors = [(tensor, tensor.detach().to("cpu", copy=True)) for tensor in (*model.parameters(), *model.buffers())]
    try:
        yield
    finally:
        for own, contents in saved:
            own.clear()
            (own.update if isinstance(own, dict) else own.extend)(contents)
        for tensor, values in tensors:
            if not torch.equal(tensor.cpu(), values):
                tensor.data.copy_(values)
