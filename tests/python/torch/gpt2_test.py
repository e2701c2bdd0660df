"""The mistakes that people make with GPT-2, on the real model with random weights."""

# ruff: noqa: E501

import contextlib
import copy

import pytest
import torch
from plainfault import Verdict
from plainfault.torch import AcceleratorIndexError, explain
from reports import failure, text
from transformers import GPT2Config, GPT2LMHeadModel


@pytest.fixture(scope="module")
def model():
    """Its vocabulary and its position table are GPT-2's. It is narrower and shallower."""
    torch.manual_seed(0)
    return GPT2LMHeadModel(GPT2Config(n_layer=2, n_embd=64, n_head=4))


def tokens(*shape, bad=None, device="cpu"):
    ids = torch.arange(shape[0] * shape[1], device=device).view(shape)
    if bad is not None:
        ids[1, 3] = bad
    return ids


def token_past_the_vocabulary(model):
    model(tokens(2, 8, bad=50300, device=model.device))  # call


def sequence_past_the_table(model):
    model(tokens(1, 1030, device=model.device), logits_to_keep=1)  # call


def label_out_of_range(model):
    labels = tokens(2, 8, bad=50300, device=model.device)
    model(tokens(2, 8, device=model.device), labels=labels).loss.backward()  # call


def test_token_past_the_vocabulary(model):
    assert text(failure(IndexError, model, lambda: token_past_the_vocabulary(model))) == (
        """index out of range in self
  from     embedding
  with     weight float32(50257, 64)
           input int64(2, 8), with values from 0 to 50300
  at       modeling_gpt2.py:N, in "transformer.wte"
  module   Embedding(50257, 64)
  model    GPT2LMHeadModel, called at <call>, with input_ids int64(2, 8)"""
    )


def test_sequence_past_the_position_table(model):
    assert text(failure(IndexError, model, lambda: sequence_past_the_table(model))) == (
        """index out of range in self
  from     embedding
  with     weight float32(1024, 64)
           input int64(1, 1030), with values from 0 to 1029
  at       modeling_gpt2.py:N, in "transformer.wpe"
  module   Embedding(1024, 64)
  model    GPT2LMHeadModel, called at <call>, with input_ids int64(1, 1030)"""
    )


def test_label_out_of_range(model):
    assert text(failure(IndexError, model, lambda: label_out_of_range(model))) == (
        """Target 50300 is out of bounds.
  from     cross_entropy_loss
  with     input float32(16, 50257)
           target int64(16), with values from -100 to 50300
  at       loss_utils.py:N, in "GPT2LMHeadModel"
  model    GPT2LMHeadModel, called at <call>, with input_ids int64(2, 8), labels int64(2, 8)"""
    )


@pytest.mark.parametrize(
    ("mistake", "report"),
    [
        (
            token_past_the_vocabulary,
            """index 50300 at position (1, 3) is out of bounds for dimension 0 with size 50257
  at       transformer.wte, modeling_gpt2.py:N
  failed   once
  launch   #1 "embedding", with weight float32(50257, 64), indices int64(2, 8)""",
        ),
        (
            sequence_past_the_table,
            """index 1024 at position (0, 1024) is out of bounds for dimension 0 with size 1024
  at       transformer.wpe, modeling_gpt2.py:N
  failed   6 times
  launch   #2 "embedding", with weight float32(1024, 64), indices int64(1, 1030)""",
        ),
        (
            label_out_of_range,
            """label 50300 at position 10 is out of bounds for 50257 classes, and ignore_index is -100
  at       GPT2LMHeadModel, loss_utils.py:N
  failed   once
  launch   #3 "nll_loss", with input float32(16, 50257), target int64(16)""",
        ),
    ],
    ids=["token", "sequence", "label"],
)
def test_checked_indices_give_the_value_and_its_position(model, mistake, report, device):
    model = copy.deepcopy(model).to(device)
    error = failure(AcceleratorIndexError, model, lambda: mistake(model), check_indices=True)
    assert text(error) == report


def test_batch_too_large_for_a_limit(model):
    def run():
        model(tokens(16, 128))  # call

    error = failure(torch.OutOfMemoryError, model, run, memory_limit="256MiB")
    assert error.diagnosis.verdict == Verdict.budget
    assert text(error) == (
        """cannot allocate float32(2048, 50257): it needs 392.6 MiB, and the budget of 256.0 MiB has 186.5 MiB left
  short    by 206.1 MiB; freeing memory will not help
  fits     with axis 0 <= 972, or with axis 1 <= 23872
  from     mm of self float32(2048, 64) and mat2 float32(64, 50257)
  at       modeling_gpt2.py:N, in "lm_head"
  in use   69.5 MiB, with a budget of 256.0 MiB
  holders  "transformer.h.#.attn" 26.0 MiB in 10 allocations, at sdpa_attention.py:N
           "transformer.h.#.mlp.act" 16.0 MiB in 14 allocations, at activations.py:N
           "parameters" 12.9 MiB in 28 allocations
           "transformer.h.#.mlp.c_fc" 4.0 MiB in 2 allocations, at pytorch_utils.py:N
           "transformer.h.#.ln_#" 1.0 MiB in 6 allocations, at modeling_gpt2.py:N
           and 9.6 MiB in 27 other allocations
  module   Linear(in_features=64, out_features=50257, bias=False)
  model    GPT2LMHeadModel, called at <call>, with input_ids int64(16, 128)"""
    )


def test_loss_kept_alive_on_each_step(model):
    def evaluate():
        losses = []
        while True:
            losses.append(model(tokens(2, 16), labels=tokens(2, 16)).loss)  # call

    error = failure(torch.OutOfMemoryError, model, evaluate, memory_limit="80MiB")
    assert error.diagnosis.verdict == Verdict.growing
    assert text(error) == (
        """cannot allocate float32(32, 50257): it needs 6.1 MiB, and "losses" has grown by 6.7 MiB a step for 9 steps
  short    by 5.8 MiB, for this request alone
  fits     with axis 0 <= 1, or with axis 1 <= 2653
  from     cross_entropy_loss of input float32(32, 50257) and target int64(32)
  at       loss_utils.py:N, in "GPT2LMHeadModel"
  in use   79.7 MiB, with a budget of 80.0 MiB
  holders  "GPT2LMHeadModel" 55.2 MiB in 27 allocations, at loss_utils.py:N
           "parameters" 12.9 MiB in 28 allocations
           "lm_head" 6.1 MiB in 1 allocation, at modeling_gpt2.py:N
           "transformer.h.#.mlp.act" 2.5 MiB in 140 allocations, at activations.py:N
           "transformer.h.#.attn" 800.0 KiB in 100 allocations, at sdpa_attention.py:N
           and 2.1 MiB in 344 other allocations
  kept     by the variable losses, of evaluate() in gpt2_test.py, which holds 60.1 MiB from earlier steps
           60.1 MiB of that is saved for backward passes that have not run; if none will, keep .item() or .detach() of a result, or use torch.no_grad()
  model    GPT2LMHeadModel, called at <call>, with input_ids int64(2, 16), labels int64(2, 16)"""
    )


@pytest.mark.parametrize("options", [{}, {"memory_limit": "1GiB", "check_indices": True}], ids=str)
def test_training_and_generation_are_bit_identical(model, options):
    results = []
    for explained in (False, True):
        trained = copy.deepcopy(model)
        optimizer = torch.optim.AdamW(trained.parameters())
        torch.manual_seed(1)
        with explain(trained, **options) if explained else contextlib.nullcontext():
            for _ in range(2):
                output = trained(tokens(2, 8), labels=tokens(2, 8))
                output.loss.backward()
                optimizer.step()
            with torch.inference_mode():
                loss = trained.eval()(tokens(2, 8), labels=tokens(2, 8)).loss
                written = trained.generate(tokens(1, 4), max_new_tokens=4, do_sample=True)
        results.append([output.logits, output.loss, loss, written, *trained.parameters()])
    torch.testing.assert_close(*results, rtol=0, atol=0)
