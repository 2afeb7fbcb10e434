"""The reference for crates/t5: the same models in PyTorch. Needs `torch` and `transformers`.

pytorch.py tiny                            the logits that the crate's tests expect
pytorch.py FOLDER WORD... < prompts.jsonl  as the crate's `logits` example, in batches sorted by length
"""

import json
import sys

import torch
from transformers import PreTrainedTokenizerFast, T5Config, T5ForConditionalGeneration

BATCH = 16


def tiny_values(name: str, shape: torch.Size) -> torch.Tensor:
    """The formula of crates/t5/tests/t5/tiny.rs."""
    state = 0
    for byte in name.encode():
        state = (state * 1_664_525 + byte) % 2**32
    centre, spread = (1.0, 0.5) if len(shape) == 1 else (0.0, 4.0) if shape[1] == 3 else (0.0, 0.3)
    values = []
    for _ in range(shape.numel()):
        state = (state * 1_664_525 + 1_013_904_223) % 2**32
        values.append(centre + spread * (state / 2**32 - 0.5))
    return torch.tensor(values).reshape(shape)


def tiny() -> None:
    sizes = {"d_model": 64, "d_kv": 16, "d_ff": 96, "num_heads": 3, "num_layers": 2, "vocab_size": 50}
    config = T5Config(**sizes, feed_forward_proj="gated-gelu", tie_word_embeddings=False)
    model = T5ForConditionalGeneration(config).eval()
    for name, parameter in model.named_parameters():
        parameter.data = tiny_values(name.removesuffix(".weight"), parameter.shape)
    model.lm_head.weight = torch.nn.Parameter(tiny_values("lm_head", model.lm_head.weight.shape))
    for length in (1, 9, 300):
        prompt = torch.tensor([[index * 7 % 50 for index in range(1, length + 1)]])
        print(model(input_ids=prompt, decoder_input_ids=torch.tensor([[0]])).logits[0, 0, [3, 49]].tolist())


def real(folder: str, words: list[str]) -> None:
    tokenizer = PreTrainedTokenizerFast(tokenizer_file=f"{folder}/tokenizer.json", pad_token="<pad>")
    model = T5ForConditionalGeneration.from_pretrained(folder).eval()
    answers = [tokenizer(word).input_ids[0] for word in words]
    prompts = [json.loads(line) for line in sys.stdin]
    order = sorted(range(len(prompts)), key=lambda index: len(tokenizer(prompts[index]).input_ids))
    logits: dict[int, list[float]] = {}
    for first in range(0, len(order), BATCH):
        batch = order[first : first + BATCH]
        inputs = tokenizer([prompts[index] for index in batch], return_tensors="pt", padding=True)
        starts = torch.zeros(len(batch), 1, dtype=torch.long)
        output = model(inputs.input_ids, inputs.attention_mask, decoder_input_ids=starts, use_cache=False)
        logits.update(zip(batch, output.logits[:, 0, answers].tolist(), strict=True))
    for index in range(len(prompts)):
        print(json.dumps(logits[index]))


if __name__ == "__main__":
    with torch.inference_mode():
        if sys.argv[1:] == ["tiny"]:
            tiny()
        else:
            real(sys.argv[1], sys.argv[2:])
