"""The bundle of `extract --batch` serves a model, with no copy between its launches."""

import itertools
import unittest

import stand_in
import tiny_models
import torch
import xetune
from stand_in import copy, empty

HIDDEN, HEADS, KV_HEADS, SIZE, WIDTH, VOCABULARY = 128, 4, 2, 32, 128, 128
TOKENS, KEYS, PAGE, PAGES = 64, 48, 16, 23

model = tiny_models.build("llama", hidden_size=HIDDEN, num_hidden_layers=2)
model.config.architectures = [type(model).__name__]
model.config.save_pretrained("model")
problems = xetune.extract("model", tokens=f"1..{TOKENS}", context=f"1..{KEYS}", batch="1..4", page_size=PAGE)
xetune.bundle(problems, "model.xtb", target="b580", kernels=1)
bundle = xetune.Bundle("model.xtb")
module = stand_in.load(bundle)


def integers(values):
    return copy(torch.tensor([*values], dtype=torch.int32))


def launch(name, **tensors):
    """Gives the last tensor."""
    module.launch(name, stand_in.queue, tensors, scratch=empty(1 << 16))
    return tensors.popitem()[1]


def new_cache():
    """Its keys and its values. No kernel may count on what a free slot holds."""
    return empty(PAGES, PAGE, KV_HEADS, 2 * SIZE).fill_(torch.nan).split(SIZE, -1)


def linear(name, x, *layers):
    weights = copy(torch.cat([each.weight for each in layers]))
    return launch(name, A=x, B=weights, C=empty(len(x), len(weights)))


def norm(layer, x, residual, result=None):
    """Gives the sum and its norm."""
    gamma, result = copy(layer.weight), empty(*x.shape) if result is None else result
    if residual is None:
        return x, launch("input_norm", X=x, gamma=gamma, Y=result)
    total = empty(*x.shape)
    return total, launch("residual_norm", X=x, R=residual, gamma=gamma, S=total, Y=result)


class Server:
    def __init__(self, table):
        self.table, self.lengths = table, [0] * len(table)
        self.caches = [new_cache() for _ in model.model.layers]
        self.cos, self.sin = (copy(each[0]) for each in model.model.rotary_emb(empty(1), torch.arange(KEYS)[None]))

    def step(self, parts):
        """Takes each sequence's new tokens, and gives the logits of its last."""
        places = [(own, self.lengths[own] + i) for own, part in enumerate(parts) for i in range(len(part))]
        self.lengths = [length + len(part) for length, part in zip(self.lengths, parts)]
        count, ends = len(places), list(itertools.accumulate(map(len, parts)))
        slots = integers(self.table[own][at // PAGE] * PAGE + at % PAGE for own, at in places)
        angles = dict(cos=self.cos, sin=self.sin, positions=integers(at for _, at in places))
        paging = dict(block_table=integers(self.table), seq_lens=integers(self.lengths))

        tokens, residual = integers(itertools.chain(*parts)), None
        x = launch("embeddings", X=copy(model.model.embed_tokens.weight), index=tokens, Y=empty(count, HIDDEN))
        for layer, (keys, values) in zip(model.model.layers, self.caches):
            own, mlp = layer.self_attn, layer.mlp
            residual, x = norm(layer.input_layernorm, x, residual)
            qkv = linear("qkv_proj", x, own.q_proj, own.k_proj, own.v_proj)
            q, k, v = qkv.view(count, -1, SIZE).split([HEADS, KV_HEADS, KV_HEADS], 1)
            q = launch("q_rope", X=q, **angles, Y=empty(*q.shape))
            k = launch("k_rope", X=k, **angles, Y=empty(*k.shape))
            launch("k_cache", X=k, index=slots, Y=keys)
            launch("v_cache", X=v, index=slots, Y=values)
            if count == len(parts):
                x = launch("decode_attention", Q=q, K=keys, V=values, **paging, O=empty(*q.shape))
            else:
                x = launch("attention", Q=q, K=keys, V=values, **paging, query_offsets=integers([0, *ends]), O=empty(*q.shape))
            residual, x = norm(layer.post_attention_layernorm, linear("o_proj", x.flatten(1), own.o_proj), residual)
            gate, up = linear("gate_up_proj", x, mlp.gate_proj, mlp.up_proj).chunk(2, 1)
            x = linear("down_proj", launch("gate", X=gate, Z=up, Y=empty(count, WIDTH)), mlp.down_proj)
        states = empty(TOKENS, HIDDEN)
        norm(model.model.norm, x, residual, states[:count])
        x = launch("lm_head_input", X=states, index=integers(end - 1 for end in ends), Y=empty(len(parts), HIDDEN))
        return linear("lm_head", x, model.lm_head)


class Serving(unittest.TestCase):
    @torch.no_grad()
    def test_three_prompts_and_then_a_decode(self):
        # The longest prompt fills two pages, so its next token starts a third.
        sequences = [torch.randint(VOCABULARY, (length + 1,)).tolist() for length in (5, 32, 19)]
        server = Server([[22, 0, 0], [3, 20, 1], [17, 9, 0]])
        self.assertLess(module.shapes("attention", dict(batch=4, seq=TOKENS, kv_seq=KEYS))["K"][0], 17)
        steps = [server.step([each[:-1] for each in sequences]), server.step([each[-1:] for each in sequences])]

        def logits(model):
            return torch.stack([model(torch.tensor([each])).logits[0, -2:] for each in sequences], 1).float()

        # Rounding is what parts Transformers' own 16-bit logits from those of float32.
        theirs, exact = logits(model), logits(tiny_models.build("llama", hidden_size=HIDDEN, num_hidden_layers=2).float())
        error, rounding = ((each - exact).abs().max() for each in (torch.stack(steps), theirs))
        print(f"off by {error:.4f}, and Transformers by {rounding:.4f}, of {exact.abs().max():.1f}")
        self.assertLess(error, 2 * rounding)
        for pool in itertools.chain(*server.caches):
            self.assertEqual(pool.isfinite().sum(), sum(map(len, sequences)) * KV_HEADS * SIZE)

    def test_a_wrong_view_is_an_error_that_names_it(self):
        qkv, (keys, values) = empty(3, HEADS + 2 * KV_HEADS, SIZE), new_cache()
        write = dict(X=qkv[:, -KV_HEADS:], index=integers([0, 1, 2]), Y=values)
        read = dict(Q=empty(1, HEADS, SIZE), K=keys, V=values, block_table=integers([[0]]), seq_lens=integers([1]), O=empty(1, HEADS, SIZE))
        self.assertEqual(module.strides("v_cache", {"count": 3})["Y"], [*values.stride()])
        by_head = empty(PAGES, KV_HEADS, PAGE, 2 * SIZE)[..., :SIZE]
        for name, tensors, message in [
            ("v_cache", {**write, "X": empty(3, KV_HEADS, SIZE)}, r"strides of X are \[64, 32, 1\], but v_cache needs \[256, 32, 1\]"),
            ("k_cache", write, r"strides of X are \[256, 32, 1\], but k_cache needs it dense"),
            ("v_cache", {**write, "X": qkv[:, -3:]}, r"X is \[3, 3, 32\] of f16, but v_cache needs \[3, 2, 32\]"),
            ("v_cache", {**write, "Y": values[::2]}, "strides of Y"),
            ("v_cache", {**write, "Y": values[:0]}, r"Y is \[0, 16, 2, 32\]"),
            ("v_cache", {**write, "Y": empty(2, PAGE, KV_HEADS, 2 * SIZE)[..., 8:40]}, "Y .*64"),
            ("decode_attention", {**read, "K": by_head}, r"K is \[23, 2, 16, 32\] of f16, but .* \[23, 16, 2, 32\]"),
            ("decode_attention", {**read, "V": by_head.transpose(1, 2)}, "strides of V"),
            ("decode_attention", {**read, "block_table": integers([[0] * 4])}, r"block_table is \[1, 4\]"),
            ("decode_attention", {**read, "seq_lens": integers([1] * 5)}, r"seq_lens is \[5\]"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(xetune.InputError, message):
                launch(name, **tensors)

    def test_the_host_takes_a_pool_of_any_size(self):
        x, pool = torch.randn(1, KV_HEADS, SIZE).half(), torch.zeros(PAGES, PAGE, KV_HEADS, SIZE)
        pool = bundle.run("v_cache", dict(X=x, index=[21 * PAGE], Y=pool), device="cpu")["Y"]
        self.assertEqual((pool[21, 0].tolist(), (pool != 0).sum()), (x[0].tolist(), x.numel()))
        inputs = dict(Q=torch.ones(1, 1, HEADS, SIZE), K=pool, V=pool, block_table=[[21]], seq_lens=[1])
        for device in ("cpu", "sim"):
            result = bundle.run("decode_attention", inputs, device=device)["O"]
            self.assertEqual(result[0].tolist(), x.repeat_interleave(HEADS // KV_HEADS, 1).tolist())
        with self.assertRaisesRegex(xetune.InputError, r"^V has shape \(22, "):
            bundle.run("decode_attention", {**inputs, "V": pool[1:]}, device="cpu")


unittest.main()
