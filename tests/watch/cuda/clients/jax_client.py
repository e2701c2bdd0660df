"""Usage: jax_client.py memory | healthy"""

import sys

import jax
import jax.numpy as jnp

MIB = 1 << 20

if jax.default_backend() != "gpu":
    print("this JAX does not use CUDA")
    sys.exit(4)
try:
    weights = jnp.ones(64 * MIB, jnp.float32).block_until_ready()  # line: weights
    print(float(jax.jit(lambda values: (values[:1000] * 2).sum())(weights)))
    if sys.argv[1] == "memory":
        jnp.ones(480 * MIB, jnp.float32).block_until_ready()  # line: cache
except RuntimeError as error:
    print("RESOURCE_EXHAUSTED" in str(error))
    sys.exit(3)
