"""For each cause and framework, a script with its slow line and its repaired line."""

from dataclasses import dataclass

IMPORTS = {
    "torch": "import torch\nfrom torch import nn\n",
    "jax": "import jax\nimport jax.numpy as jnp\n",
    "tensorflow": "import tensorflow as tf\nimport keras\n",
    **{
        f"keras-{backend}": f"import os; os.environ['KERAS_BACKEND'] = '{backend}'\nimport keras\n"
        for backend in ("torch", "jax", "tensorflow")
    },
}


@dataclass(frozen=True)
class Example:
    cause: str
    framework: str
    code: str  # with HERE in place of the difference
    slow: str = ""
    repaired: str = ""
    says: str = ""

    def script(self, slow):
        code = self.code.lstrip("\n").replace("HERE", self.slow if slow else self.repaired)
        return f"import time\nimport numpy as np\n{IMPORTS[self.framework]}{code}"

    def __str__(self):
        return "-".join(filter(None, (self.cause, self.framework, self.says.replace(" ", "-"))))


TORCH_JIT = """
compiled = torch.compile(lambda x, n: x.sin() * n + x.cos(), backend="aot_eager", dynamic=False)
for i in range(2, 9):
    compiled(HERE)
"""
JAX_JIT = """
def work(x, n):
    return jnp.tanh(x @ x.T).sum() * n
compiled = jax.jit(work, static_argnums=1)
for i in range(2, 30):
    HERE.block_until_ready()
"""
TF_JIT = """
def work(x, n):
    for _ in range(20):
        x = tf.tanh(x) * n
    return x
compiled = tf.function(work)
for i in range(2, 40):
    HERE
"""
TORCH_TRAINING = """
HERE
x, y = torch.randn(4096, 128), torch.randn(4096, 1)
hidden = nn.Linear(128, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU()
model = nn.Sequential(*hidden, nn.Linear(256, 1))
optimizer = torch.optim.Adam(model.parameters())
for epoch in range(15):
    for a, b in zip(x.split(256), y.split(256)):
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(model(a), b)
        loss.backward()
        optimizer.step()
        last = loss.item()
"""
JAX_TRAINING = """
HERE
x, y = jnp.ones((256, 128)), jnp.ones((256, 1))
weights = [jnp.full(shape, 0.01) for shape in ((128, 256), (256, 256), (256, 1))]
def loss(weights):
    return ((jnp.tanh(jnp.tanh(x @ weights[0]) @ weights[1]) @ weights[2] - y) ** 2).mean()
@jax.jit
def step(weights):
    value, gradients = jax.value_and_grad(loss)(weights)
    return [w - 0.01 * g for w, g in zip(weights, gradients)], value
start = time.time()
for _ in range(100):
    weights, value = step(weights)
    last = float(value)
print(time.time() - start)
"""
TF_TRAINING = """
HERE
data = tf.data.Dataset.from_tensor_slices((tf.ones((8192, 128)), tf.ones((8192, 1)))).batch(256)
layers = [keras.layers.Dense(width, "relu") for width in (256, 256, 1)]
model = keras.Sequential([keras.Input((128,)), *layers])
optimizer = keras.optimizers.Adam()
@tf.function
def step(x, y):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean((model(x) - y) ** 2)
    optimizer.apply(tape.gradient(loss, model.trainable_weights), model.trainable_weights)
    return loss
for epoch in range(2):
    for x, y in data:
        last = float(step(x, y))
"""
KERAS_MODEL = """
layers = [keras.layers.Dense(width, "relu") for width in (256, 256, 1)]
model = keras.Sequential([keras.Input((128,)), *layers])
x, y = np.ones((4096, 128), "float32"), np.ones((4096, 1), "float32")
"""
KERAS_TRAINING = (
    KERAS_MODEL + 'model.compile("adam", "mse", HERE)\nmodel.fit(x, y, 256, 3, verbose=0)'
)
KERAS_PREDICT = KERAS_MODEL + "for i in range(COUNT):\n    model.HERE"

HEALTHY = [
    Example("healthy", "torch", TORCH_TRAINING),
    Example("healthy", "jax", JAX_TRAINING),
    Example("healthy", "tensorflow", TF_TRAINING),
    *(Example("healthy", f"keras-{b}", KERAS_TRAINING) for b in ("torch", "jax", "tensorflow")),
]
EXAMPLES = [
    Example(
        "compile-time",
        "torch",
        """
def work(x):
    for i in range(900):
        x = x.sin() + i
    return x
HERE(torch.ones(9))
""",
        'torch.compile(work, backend="aot_eager")',
        "work",
    ),
    Example(
        "compile-time",
        "jax",
        """
body = lambda i, x: jnp.sort(x) + i
@jax.jit
def work(x):
    HERE
    return x
work(jnp.ones(9))
""",
        "for i in range(200): x = body(i, x)",
        "x = jax.lax.fori_loop(0, 200, body, x)",
    ),
    Example(
        "compile-time",
        "tensorflow",
        """
@tf.function
def work(x):
    for _ in HERE(3000):
        x = tf.sin(x) + 1
    return x
work(tf.ones(9))
""",
        "range",
        "tf.range",
    ),
    Example("recompile", "torch", TORCH_JIT, "torch.ones(i), 2", "torch.ones(9), 2", "shape"),
    Example(
        "recompile",
        "torch",
        TORCH_JIT,
        "torch.ones(9), i",
        "torch.ones(9), torch.tensor(i)",
        "Python value",
    ),
    Example(
        "recompile",
        "jax",
        JAX_JIT,
        "compiled(np.ones((i, 4)), 2)",
        "compiled(np.ones((9, 4)), 2)",
        "shape",
    ),
    Example(
        "recompile",
        "jax",
        JAX_JIT,
        "compiled(np.ones((9, 4)), i)",
        "compiled(np.ones((9, 4)), 2)",
        "Python value",
    ),
    Example(
        "recompile",
        "jax",
        JAX_JIT,
        "jax.jit(lambda x: work(x, 2))(np.ones((9, 4)))",
        "compiled(np.ones((9, 4)), 2)",
        "function object",
    ),
    Example(
        "recompile",
        "tensorflow",
        TF_JIT,
        "compiled(tf.ones(9), i)",
        "compiled(tf.ones(9), tf.constant(i / 1))",
        "Python value",
    ),
    Example(
        "recompile",
        "tensorflow",
        TF_JIT,
        "tf.function(work)(tf.ones(9), 2)",
        "compiled(tf.ones(9), 2)",
        "function object",
    ),
    Example(
        "graph-breaks",
        "torch",
        """
@torch.compile(backend="eager")
def work(x):
    x = HERE
    x = HERE
    x = HERE
    return x.cos()
for _ in range(10000):
    work(torch.ones(9))
""",
        "x + 1 if x.sum() > 0 else x",
        "torch.where(x.sum() > 0, x + 1, x)",
    ),
    Example(
        "graph-breaks",
        "tensorflow",
        """
inner = lambda x: tf.sin(tf.cos(tf.sin(tf.cos(x) + 1) + 1) + 1)
@tf.function
def work(x):
    for _ in tf.range(3000):
        x = tf.reshape(HERE, [9])
    return x
work(tf.ones(9))
""",
        "tf.py_function(inner, [x], tf.float32)",
        "inner(x)",
    ),
    Example(
        "graph-breaks",
        "jax",
        """
inner = lambda x: np.float32([sum(range(9000))] * 9)
body = lambda i, x: HERE
jax.jit(lambda x: jax.lax.fori_loop(0, 3000, body, x))(jnp.ones(9)).block_until_ready()
""",
        "jax.pure_callback(inner, jax.ShapeDtypeStruct((9,), 'float32'), x)",
        "x + 1",
    ),
    Example(
        "data-loading",
        "torch",
        """
x, model = torch.randn(20000, 16), nn.Linear(16, 1)
for epoch in range(8):
    for batch in HERE:
        model(batch[0]).sum().backward()
""",
        "torch.utils.data.DataLoader(torch.utils.data.TensorDataset(x), 1000)",
        "zip(x.split(1000))",
    ),
    Example(
        "data-loading",
        "torch",
        """
x, model = torch.randn(1000, 16), nn.Linear(16, 1)
for step in range(500):
    model(HERE).sum().backward()
""",
        "torch.stack([x[i] for i in range(1000)])",
        "x[:1000]",
        "single rows",
    ),
    Example(
        "data-loading",
        "tensorflow",
        """
x = np.ones((8000, 16), 'float32')
for batch in tf.data.Dataset.HERE.batch(500):
    tf.reduce_sum(batch)
""",
        "from_generator(lambda: x, output_signature=tf.TensorSpec([16]))",
        "from_tensor_slices(x)",
    ),
    Example(
        "data-loading",
        "keras-jax",
        KERAS_MODEL
        + """
def batches():
    while True:
        yield HERE, y[:256]
model.compile("sgd", "mse")
model.fit(batches(), steps_per_epoch=500, verbose=0)
""",
        "np.array([[float(v) for v in row] for row in x[:1024]], 'float32')[:256]",
        "x[:256]",
    ),
    Example(
        "per-call-setup",
        "torch",
        """
x, kept = torch.randn(4, 512), nn.Linear(512, 512)
for _ in range(500):
    HERE(x)
""",
        "nn.Linear(512, 512)",
        "kept",
        "layers",
    ),
    Example(
        "per-call-setup",
        "tensorflow",
        """
x, kept = tf.ones((64, 256)), keras.layers.Dense(256)
for _ in range(150):
    HERE(x)
""",
        "keras.layers.Dense(256)",
        "kept",
        "layers",
    ),
    Example(
        "per-call-setup",
        "tensorflow",
        KERAS_PREDICT.replace("COUNT", "25"),
        "predict(x[:1], verbose=0)",
        "predict_on_batch(x[:1])",
        "predict",
    ),
    Example(
        "per-call-setup",
        "keras-jax",
        """
x, kept = np.ones((64, 256)), keras.layers.Dense(256)
for _ in range(500):
    HERE(x)
""",
        "keras.layers.Dense(256)",
        "kept",
        "layers",
    ),
    Example(
        "dispatch-overhead",
        "torch",
        "x, total = torch.ones(100000), 0\nHERE",
        "for i in range(len(x)): total = total + x[i] * 2",
        "total = (x * 2).sum()",
    ),
    Example(
        "dispatch-overhead",
        "jax",
        "x, total = jnp.ones(5000), 0\nHERE",
        "for i in range(len(x)): total = total + x[0] * 2",
        "total = (x * 2).sum()",
    ),
    Example(
        "dispatch-overhead",
        "tensorflow",
        "x, total = tf.ones(3000), 0\nHERE",
        "for i in range(len(x)): total = total + x[i] * 2",
        "total = tf.reduce_sum(x * 2)",
    ),
    Example(
        "host-conversion",
        "torch",
        """
rows = [np.ones(2000) for _ in range(400)]
for _ in range(9): torch.tensor(HERE)
""",
        "rows",
        "np.stack(rows)",
    ),
    Example(
        "host-conversion",
        "torch",
        "x = torch.ones(300000)\nvalues = HERE",
        "[x[i].item() for i in range(len(x))]",
        "x.numpy()",
        "one by one",
    ),
    Example(
        "host-conversion",
        "jax",
        """
values = [float(i) for i in range(500000)]
jnp.array(HERE).sum()
""",
        "values",
        "np.array(values)",
    ),
    Example(
        "host-conversion",
        "tensorflow",
        """
rows = [np.ones(2000) for _ in range(400)]
for _ in range(9): tf.convert_to_tensor(HERE)
""",
        "rows",
        "np.stack(rows)",
    ),
    Example(
        "debug-mode",
        "torch",
        TORCH_TRAINING,
        "torch.autograd.set_detect_anomaly(True)",
        says="anomaly",
    ),
    Example(
        "debug-mode",
        "jax",
        JAX_TRAINING,
        "jax.config.update('jax_disable_jit', True)",
        says="disable_jit",
    ),
    Example(
        "debug-mode",
        "tensorflow",
        TF_TRAINING,
        "tf.config.run_functions_eagerly(True)",
        says="eagerly",
    ),
    Example("debug-mode", "keras-jax", KERAS_TRAINING, "run_eagerly=True", says="run_eagerly"),
    Example(
        "async-timing",
        "jax",
        """
x, work = jnp.ones((1200, 1200)), jax.jit(lambda x: x @ x @ x @ x)
work(x).block_until_ready()
for _ in range(3):
    start = time.perf_counter()
    y = HERE
    print(time.perf_counter() - start)
""",
        "work(x)",
        "work(x).block_until_ready()",
    ),
    Example(
        "threads",
        "torch",
        """
import os
HERE
x = torch.ones(100000)
for _ in range(1500):
    x.sin()
""",
        "torch.set_num_threads(16 * len(os.sched_getaffinity(0)))",
    ),
    Example(
        "threads",
        "tensorflow",
        "HERE\nx = tf.ones((300, 300))\nfor _ in range(200):\n    x @ x",
        "tf.config.threading.set_intra_op_parallelism_threads(512)",
    ),
    Example(
        "per-call-setup",
        "tensorflow",
        """
make = lambda: tf.data.Dataset.range(4).map(lambda i: i + 1).batch(4)
kept = make()
for _ in range(80):
    for batch in HERE:
        tf.reduce_sum(batch)
""",
        "make()",
        "kept",
        "input pipelines",
    ),
]
