"""torchrun with two nodes on this machine, each under a run of its own, training on gloo."""

import socket
import sys
import unittest
from pathlib import Path

from launched import RUN, LaunchTest

TRAIN = Path(__file__).with_name("train.py")
WHERE = "  where    on HOST, TIME into its run"


def place(mark):
    lines = TRAIN.read_text().splitlines()
    (number,) = [n for n, line in enumerate(lines, 1) if line.endswith(f"# line: {mark}")]
    return f"{TRAIN}:{number}"


class TwoNodes(LaunchTest):
    def train(self, *words):
        with socket.socket() as unused:
            unused.bind(("127.0.0.1", 0))
            port = unused.getsockname()[1]
        torchrun = (
            f"-m torch.distributed.run --nnodes 2 --master-addr 127.0.0.1 --master-port {port}"
        )
        nodes = [
            self.start(
                *(
                    *RUN,
                    "--",
                    sys.executable,
                    *torchrun.split(),
                    "--node-rank",
                    node,
                    TRAIN,
                    *words,
                ),
                GLOO_SOCKET_IFNAME="lo",
                OMP_NUM_THREADS="1",
            )
            for node in "01"
        ]
        for node in nodes:
            status, errors = self.finish(node)
            self.assertEqual(status, 1, errors)
        self.assertEqual(len(list(self.records.iterdir())), 2)
        return [paragraph.splitlines() for paragraph in self.report()]

    def assert_lost_peer(self, paragraph):
        self.assertRegex(paragraph[0], "^consequence: RuntimeError: .*gloo.* by peer")
        self.assertEqual(paragraph[-1], "  seen     in rank 0")

    def test_ddp_leads_with_the_bad_token_and_not_the_peer_that_it_cost(self):
        summary, cause, consequence, *_ = self.train("ddp", "token")
        message = "index 100 at position (1, 1) is out of bounds for dimension 0 with size 100"
        self.assertEqual(
            summary,
            [
                f"rank 1 of 2 failed first: {message}",
                f"{WHERE}; it then exited with status 1",
                "  others   rank 0 lost a peer",
            ],
        )
        self.assertEqual(
            cause[:2], [f"error: {message}", f"  at       embedding, {place('forward')}"]
        )
        self.assert_lost_peer(consequence)

    def test_fsdp_leads_with_the_rank_that_was_killed_and_shows_its_higher_peak(self):
        summary, consequence, peaks, *_ = self.train("fsdp", "kill")
        self.assertEqual(
            summary,
            [
                "rank 1 of 2 failed first: it ended by signal 9 (SIGKILL)",
                WHERE,
                "  others   rank 0 lost a peer",
            ],
        )
        self.assert_lost_peer(consequence)
        self.assertRegex(peaks[1], r"^  highest  8\.\d MiB on rank 1, [\d.]+ times the lowest$")
        self.assertRegex(
            peaks[3], r'^  excess   "embedding" 8\.0 MiB more on rank 1 than on rank 0, at '
        )


if __name__ == "__main__":
    unittest.main()
