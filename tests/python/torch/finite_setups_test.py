"""check_finite with Hugging Face's loops, checkpoints, the compiler and several ranks."""

import json
import subprocess
import sys

import pytest
import torch
import transformers
from finite_test import Apply, found, root, scaling
from plainfault.torch import NotFiniteError, explain
from torch import nn


def gpt2(device):
    torch.manual_seed(0)
    sizes = {"n_layer": 2, "n_embd": 8, "n_head": 2, "vocab_size": 16, "n_positions": 16}
    config = transformers.GPT2Config(bos_token_id=0, eos_token_id=0, pad_token_id=0, **sizes)
    return transformers.GPT2LMHeadModel(config).to(device)


@pytest.mark.parametrize("cache", ["dynamic", "static"])
@pytest.mark.parametrize("samples", [False, True])
def test_generate_keeps_its_tokens_and_names_the_token_that_overflows(device, cache, samples):
    model = gpt2(device).half().eval()

    def generate():
        torch.manual_seed(0)
        prompt = torch.ones(2, 3, dtype=torch.long, device=device)
        options = {"min_new_tokens": 8, "max_new_tokens": 8, "disable_compile": True}
        return model.generate(prompt, do_sample=samples, cache_implementation=cache, **options)

    with explain(check_finite=True):
        checked = generate()
    assert torch.equal(checked, generate())
    model.transformer.wte.weight.data[:, 5] = 600
    model.transformer.wpe.weight.data[6, 5] = 65000
    fields = found(generate).not_finite
    assert (fields.cause, fields.operation, fields.module) == ("overflow", "add", "transformer")
    assert (fields.step, fields.position) == (5, [0, 0, 5])


def test_trainer_with_accumulation_stops_at_the_step_with_no_labels(tmp_path):
    pytest.importorskip("accelerate")
    model = gpt2("cpu")
    rows = [{"input_ids": [1, 2, 3], "labels": [1, 2, 3]} for _ in range(8)]
    rows[4]["labels"] = rows[5]["labels"] = [-100] * 3

    class InOrder(torch.utils.data.IterableDataset):
        def __iter__(self):
            return iter(rows)

    options = {"per_device_train_batch_size": 1, "gradient_accumulation_steps": 2, "max_steps": 4}
    arguments = transformers.TrainingArguments(tmp_path, use_cpu=True, report_to=[], **options)
    error = found(transformers.Trainer(model, arguments, train_dataset=InOrder()).train)
    assert error.fault.message == 'div made NaN in "GPT2LMHeadModel", by a division by zero'
    assert error.not_finite.step == 3
    assert all(each.isfinite().all() for each in model.parameters())


@pytest.mark.parametrize("reentrant", [False, True])
def test_backward_pass_through_a_checkpoint_is_named(device, reentrant):
    class Checkpointed(nn.Sequential):
        def forward(self, x):
            return torch.utils.checkpoint.checkpoint(self[1], self[0](x), use_reentrant=reentrant)

    model = Checkpointed(scaling(1), nn.Sequential(scaling(0), Apply(root))).to(device)
    fields = found(lambda: model(torch.ones(1, 2, device=device)).sum().backward()).not_finite
    assert (fields.operation, fields.module, fields.backward) == ("sqrt", "1.1", True)


def test_second_of_two_models_with_their_own_optimizers(device):
    maker, judge = scaling(1).to(device), nn.Sequential(scaling(1), Apply(root)).to(device)
    optimizers = [torch.optim.SGD(each.parameters(), 0) for each in (judge, maker)]

    def train():
        for value in (1.0, 1.0, -1.0):
            judge(torch.ones(1, 2, device=device)).sum().backward()
            optimizers[0].step()
            judge(maker(torch.full((1, 2), value, device=device))).sum().backward()
            optimizers[1].step()

    fields = found(train).not_finite
    assert (fields.operation, fields.module, fields.step) == ("sqrt", "1", 3)


@pytest.fixture
def compiler():
    """A back end, and the graphs that it has been given."""
    graphs = []
    yield (lambda graph, inputs: graphs.append(graph) or graph.forward), graphs
    torch.compiler.reset()


@pytest.mark.filterwarnings("error:plainfault")
def test_compiled_model_compiles_once_and_is_checked_in_full(device, compiler):
    backend, graphs = compiler
    model = nn.Sequential(scaling(1), Apply(root)).to(device)
    compiled = torch.compile(model, backend=backend, fullgraph=True)
    optimizer = torch.optim.SGD(model.parameters(), 0)

    def train():
        for value in (1.0, 1.0, -1.0):
            compiled(torch.full((1, 2), value, device=device)).sum().backward()
            optimizer.step()

    fields = found(train, model).not_finite
    assert (fields.operation, fields.module, fields.step, len(graphs)) == ("sqrt", "1", 3, 1)


def test_compiled_function_compiles_once_and_is_said_to_be_unchecked_once(device, compiler):
    backend, graphs = compiler
    model = scaling(1).to(device)
    loss_of = torch.compile(lambda x: root(model(x)).sum(), backend=backend, fullgraph=True)
    optimizer = torch.optim.SGD(model.parameters(), 0)
    with pytest.warns(UserWarning, match="plainfault") as said, explain(check_finite=True):
        for _ in range(2):
            loss_of(torch.ones(1, 2, device=device)).backward()
            optimizer.step()
        loss_of(-torch.ones(1, 2, device=device)).backward()
        with pytest.raises(NotFiniteError, match=r"^the loss at .+ holds NaN\n") as caught:
            optimizer.step()
    assert [str(each.message) for each in said if "plainfault" in str(each.message)] == [
        "plainfault cannot look for NaN inside a function that torch.compile has compiled, and "
        "checks only its loss, its gradients and what is sampled; a compiled module is checked in "
        "full"
    ]
    assert (caught.value.not_finite.cause, caught.value.not_finite.step) == ("unknown", 3)
    assert len(graphs) == 1


RANKS = """
import json, os, sys, torch
from plainfault.torch import NotFiniteError, explain
from torch.distributed.fsdp import fully_shard

class Root(torch.nn.Module):
    def forward(self, x):
        return x.sqrt()

rank = int(os.fork() == 0)
torch.distributed.init_process_group("gloo", f"file://{sys.argv[1]}", rank=rank, world_size=2)
mesh = torch.distributed.device_mesh.init_device_mesh("cpu", (2,))
for wrap in (torch.nn.parallel.DistributedDataParallel, lambda it: fully_shard(it, mesh=mesh)):
    model = torch.nn.Sequential(torch.nn.Linear(2, 2, bias=False), Root(), torch.nn.Linear(2, 2))
    torch.nn.init.ones_(model[0].weight)
    model = wrap(model)
    optimizer = torch.optim.SGD(model.parameters(), 0)
    try:
        with explain(check_finite=True):
            for step in (1, 2, 3):
                model(torch.full((1, 2), -1.0 if (rank, step) == (1, 2) else 1.0)).sum().backward()
                optimizer.step()
    except NotFiniteError as error:
        it = error.not_finite
        os.write(1, f"{json.dumps([rank, it.cause, it.step, error.fault.message])}\\n".encode())
    torch.distributed.barrier()
if rank == 0:
    os.wait()
os._exit(0)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
def test_every_rank_stops_at_the_same_step_with_ddp_and_fsdp(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    command = [sys.executable, "-c", RANKS, tmp_path / "store"]
    reports = map(json.loads, subprocess.check_output(command, timeout=300).splitlines())
    assert sorted(reports) == [
        [0, "other_rank", 2, 'the gradient of the weight "2.weight" holds NaN'],
        [0, "unknown", 2, 'the gradient of the weight "2.weight" holds NaN'],
        [1, "domain", 2, 'sqrt made NaN in "1", from a value outside its domain'],
        [1, "unknown", 2, 'the output of FSDPSequential holds NaN, which first left "1"'],
    ]
