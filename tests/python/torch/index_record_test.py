"""A bad index keeps its fields in a saved record."""

import plainfault
import pytest
import torch
from plainfault.torch import explain


def test_positions_values_and_size_come_back(device, tmp_path):
    table = torch.nn.Embedding(10, 2).to(device)
    with explain(table, check_indices=True) as block, pytest.raises(IndexError) as raised:
        table(torch.tensor([[1, 77], [99, 2]], device=device))
    plainfault.save_record(block.record, tmp_path / "record.json")
    (fault,) = plainfault.load_record(tmp_path / "record.json").faults
    assert fault.elements == plainfault.BadElements(raised.value.operand, 10, [[0, 1], [1, 0]])
    assert fault.check.values == [77, 99]
