"""The interpreter in the driver's double, against results that the PTX ISA gives."""

import json
import os
import random
import struct
import tempfile
import unittest

from clients.driver import Driver

KERNEL = """.version {version}
.target sm_90
.address_size 64
.visible .entry kernel(.param .u64 out, .param .align 8 .b8 rest[{rest}]) {{
  .reg .pred p, q; .reg .b16 h; .reg .b32 r, s, t; .reg .b64 o, d, e;
  ld.param.u64 o, [out];
  mov.u32 t, %tid.x;
  {body}
}}"""

# Each leaves its result in r.
RESULTS = [
    ("mul.hi.s32 r, -2, 0x40000000;", 0xFFFFFFFF),
    ("mul.hi.u64 d, -1, -1; cvt.u32.u64 r, d;", 0xFFFFFFFE),
    ("mad.wide.s32 d, -3, 5, 0x200000000; mov.b64 {s, r}, d;", 1),
    ("add.cc.u32 s, -1, 1; addc.u32 r, 4, 0;", 5),
    ("sub.cc.u32 s, 0, 1; subc.u32 r, 4, 0;", 3),
    ("add.sat.s32 r, 0x7FFFFFFF, 9;", 0x7FFFFFFF),
    ("rem.s32 r, -7, 4;", 0xFFFFFFFD),
    ("shr.s32 r, -8, 40;", 0xFFFFFFFF),
    ("shl.b32 r, 1, 32;", 0),
    ("shf.l.wrap.b32 r, 0x80000000, 1, 33;", 3),
    ("bfe.s32 r, 0xF0, 4, 4;", 0xFFFFFFFF),
    ("bfi.b32 r, 5, 0xFFFF, 4, 4;", 0xFF5F),
    ("bfind.s32 r, -9;", 3),
    ("brev.b32 r, 6;", 0x60000000),
    ("prmt.b32 r, 0x83020100, 0x07060504, 0xB751;", 0xFF070501),
    ("lop3.b32 r, 0xF0, 0xCC, 0xAA, 0x1A;", 0x1A),
    ("setp.lo.or.u32 p|q, -1, 1, 0; selp.u32 r, 1, 2, !q;", 2),
    ("setp.gtu.f32 p, 0f7FC00000, 1.0; selp.u32 r, 1, 2, p;", 1),
    ("cvt.sat.s8.s32 r, -300;", 0xFFFFFF80),
    ("cvt.rmi.s32.f32 r, -2.5;", 0xFFFFFFFD),
    ("cvt.rz.f32.u32 r, 0xFFFFFFFF;", 0x4F7FFFFF),
    ("cvt.rn.bf16x2.f32 r, 1.0, -2.0;", 0x3F80C000),
    ("add.rp.f32 r, 1.0, 0f00800000;", 0x3F800001),
    ("fma.rn.f32 r, 0f3F800001, 0f3F7FFFFE, -1.0;", 0xA8800000),
    ("mul.ftz.f32 r, 0f00800000, 0.5;", 0),
    ("mov.b32 s, 0x3C004000; mul.f16x2 r, s, s;", 0x3C004400),
    ("shfl.sync.down.b32 r, t, 3, 31, -1;", 3),
    ("setp.gt.u32 p, t, 29; vote.sync.ballot.b32 r, p, -1;", 0xC0000000),
    ("redux.sync.add.u32 r, t, -1;", 496),
    ("setp.gt.u32 p, t, 9; bar.red.popc.u32 r, 0, p;", 54),
    ("mov.u32 r, 1; { .reg .b32 r; mov.u32 r, 2; bra L; L: } { bra L; mov.u32 r, 3; L: }", 1),
    ("mov.u32 r, 7; T: .branchtargets A, B; brx.idx 1, T; A: mov.u32 r, 8; B:", 7),
    (".shared .b8 a[9]; mov.u32 s, a; mov.u32 r, %total_smem_size; add.u32 r, r, s;", 1024 + 128),
]

ERRORS = [
    ("st.u8 [o+0x200000], 1;", 700),
    ("ld.u32 r, [o+-4];", 700),
    ("ld.u32 r, [o+0x1FFFFC]; trap;", 719),
    (".shared .b32 a[32]; st.shared.u32 [a+128], 1;", 700),
    ("ld.global.v2.u32 {r, s}, [o+4];", 716),
    ("trap;", 719),
    ("setp.lt.u32 p, t, 32; @p exit; bar.sync 1, 64;", 702),
    ("wgmma.fence.sync.aligned;", 715),
    ("prmt.b32.f4e r, 1, 2, 3;", 715),
]


class Interpreter(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.log = tempfile.NamedTemporaryFile("r")  # noqa: SIM115
        cls.addClassCleanup(cls.log.close)
        os.environ.update(
            CUDA_DOUBLE_RUN_PTX="1", CUDA_DOUBLE_STRAY_LOG=cls.log.name, CUDA_VISIBLE_DEVICES="0"
        )

    def launch(self, body, blocks=1, threads=64, version="8.0", rest=16):
        """Gives the wait's status, and the first word of a buffer of 1,000 bytes."""
        driver = Driver(f"{os.environ['CUDA_DOUBLES']}/libcuda.so.1")
        try:
            out, second, _ = (driver.allocate(size) for size in (1000, 512, 512))
            driver.write(out, bytes(1000))
            module = driver.load(KERNEL.format(version=version, rest=rest, body=body).encode())
            parameters = [struct.pack("Q", out), struct.pack("QQ", 0, second + 8)]
            driver.launch(module, "kernel", blocks, threads, parameters)
            status = driver.wait()
            return status, None if status else struct.unpack("I", driver.read(out, 4))[0]
        finally:
            driver.close()

    def result(self, body, **settings):
        return self.launch(body + " setp.eq.u32 p, t, 0; @p st.global.u32 [o], r;", **settings)

    def test_instructions_give_what_the_isa_says(self):
        for body, expected in RESULTS:
            with self.subTest(body):
                self.assertEqual(self.result(body), (0, expected))

    def test_halves_are_rounded_as_python_rounds_them(self):
        generator = random.Random(1)
        for _ in range(300):
            bits = generator.randrange(0x33000000, 0x477FE000) & generator.choice([~0, ~0xFFF])
            [half] = struct.unpack(
                "e", struct.pack("e", *struct.unpack("f", struct.pack("I", bits)))
            )
            body = f"cvt.rn.f16.f32 h, 0f{bits:08X}; cvt.f32.f16 r, h;"
            self.assertEqual(
                self.result(body, threads=1), (0, *struct.unpack("I", struct.pack("f", half)))
            )

    def test_faults_give_the_drivers_errors(self):
        for body, expected in ERRORS:
            with self.subTest(body):
                self.assertEqual(self.launch(body), (expected, None))

    def test_barrier_does_not_wait_for_threads_that_have_exited(self):
        body = "setp.gt.u32 p, t, 4; @p exit; bar.sync 0; red.global.add.u32 [o], 1;"
        self.assertEqual(self.launch(body), (0, 5))

    def test_block_that_spins_lets_the_next_one_run(self):
        body = "red.add.u32 [o], 1; L: ld.volatile.u32 r, [o]; setp.lt.u32 p, r, 3; @p bra L;"
        self.assertEqual(self.launch(body, blocks=3, threads=1), (0, 3))

    def test_write_into_a_neighbour_is_logged_with_its_parameter(self):
        self.log.read()
        body = (
            ".local .b64 kept; ld.param.u64 d, [rest+8]; st.local.u64 [kept], d; "
            "ld.local.u64 e, [kept]; mad.wide.u32 e, t, 8, e; st.global.u16 [e], 1;"
        )
        self.assertEqual(self.launch(body), (0, 0))
        where = {"parameter": 1, "member": 8, "block": [0, 0, 0], "thread": [63, 0, 0]}
        what = {"access": "write", "space": "global", "offset": 512, "bytes": 2, "size": 512}
        self.assertEqual(
            [json.loads(line) for line in self.log],
            [{"kernel": "kernel", "mapped": True, "ptx_line": 8, **where, **what}],
        )

    def test_module_that_a_driver_would_refuse_is_refused(self):
        for body, settings, status in [
            ("", {"version": "9.9"}, 222),
            ("", {"rest": 4352}, 218),
            ("mov.u32 undeclared, 1;", {}, 218),
            ("{ L: } bra L;", {}, 218),
        ]:
            with self.assertRaisesRegex(RuntimeError, f"^cuModuleLoadData gave {status}$"):
                self.launch(body, **settings)


if __name__ == "__main__":
    unittest.main()
