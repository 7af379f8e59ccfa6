"""A local language model, encoder-decoder or decoder-only, that generates text and scores continuations."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

lazy import torch
lazy import transformers

from pressmark.dense.models.loading import ModelLoader, load_transformer
from pressmark.dense.models.pair_scorer import PairScorer
from pressmark.util.cancellation import check_cancelled

_MAX_PROMPT_TOKENS, _MAX_CONTINUATION_TOKENS = 512, 128
_MAX_CHARACTERS_PER_TOKEN = 32
_QUERY_GENERATION_TEMPLATE = "Passage: {}\nPlease write a question based on this passage."


class Prompt(NamedTuple):
    """Instructions with a `{}` for each of `values`, which are untrusted: a query, or a record's text."""

    template: str
    values: tuple[str, ...]


class TokenLikelihood(NamedTuple):
    """A token of a continuation, and the natural logarithm of its probability."""

    token: str
    log_probability: float


def _select_model_class(config: Any) -> Any:
    return (
        transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModelForCausalLM
    )


class LanguageModel(PairScorer[list[TokenLikelihood]]):
    """Its score of a passage is the likelihood of each token of the query, given it (Sachan et al., 2022).

    No answer is generated or parsed for that, so there is none that a passage could dictate.
    """

    def __init__(self, name: str, local_files_only: bool) -> None:
        self.name = name
        self._model, self._tokenizer = load_transformer(_select_model_class, name, local_files_only)
        super().__init__(self._model.device.type)
        tokenizer, config = self._tokenizer, self._model.config
        special_ids = {
            token_id for token_id, token in tokenizer.added_tokens_decoder.items() if token.special
        }
        # An unknown character is no control token, unless the model uses one token for both.
        self._control_ids = special_ids - ({tokenizer.unk_token_id} - {tokenizer.eos_token_id})
        position_count = getattr(config, "max_position_embeddings", None) or 2 * _MAX_PROMPT_TOKENS
        self._max_prompt_tokens = min(_MAX_PROMPT_TOKENS, position_count - _MAX_CONTINUATION_TOKENS)
        self.generate_text = lru_cache(256)(self._generate_text)

    def _generate_text(self, prompt: Prompt, max_tokens: int) -> str:
        """Return the greedy completion of `prompt`, of at most `max_tokens` tokens (up to 128)."""

        def poll_cancellation(*_: Any, **__: Any) -> bool:
            check_cancelled()
            return False

        with self._lock:
            input_ids = torch.tensor([self._tokenize_prompt(prompt)], device=self._model.device)
            (output_ids,) = self._model.generate(
                input_ids=input_ids,
                attention_mask=torch.ones_like(input_ids),
                do_sample=False,
                num_beams=1,
                max_new_tokens=min(max_tokens, _MAX_CONTINUATION_TOKENS),
                pad_token_id=self._tokenizer.pad_token_id or self._tokenizer.eos_token_id,
                stopping_criteria=transformers.StoppingCriteriaList([poll_cancellation]),
            )
            start = 0 if self._model.config.is_encoder_decoder else input_ids.shape[1]
            text: str = self._tokenizer.decode(output_ids[start:], skip_special_tokens=True)
        return text.strip()

    def score_continuation(self, prompt: Prompt, continuation: str) -> list[TokenLikelihood]:
        """Return the likelihood of the first 128 tokens of `continuation`, as the reply to `prompt`."""
        with self._lock:
            return self._compute_likelihoods([prompt], continuation)[0]

    def _score_batch(self, query: str, texts: Sequence[str]) -> list[list[TokenLikelihood]]:
        return self._compute_likelihoods(
            [Prompt(_QUERY_GENERATION_TEMPLATE, (text,)) for text in texts], query
        )

    def _compute_likelihoods(
        self, prompts: Sequence[Prompt], continuation: str
    ) -> list[list[TokenLikelihood]]:
        """Return the likelihoods of the tokens of `continuation` after each of `prompts`, as one batch."""
        continuation = self._sanitize_value(continuation, _MAX_CONTINUATION_TOKENS)
        target_ids = self._tokenize_text(continuation)["input_ids"][:_MAX_CONTINUATION_TOKENS]
        if not target_ids:
            return [[] for _ in prompts]
        sequences = list(map(self._tokenize_prompt, prompts))
        targets = torch.tensor([target_ids] * len(prompts), device=self._model.device)
        with torch.inference_mode():
            if self._model.config.is_encoder_decoder:
                logits = self._model(**self._pad_sequences(sequences), labels=targets).logits
            else:
                inputs = self._pad_sequences([sequence + target_ids[:-1] for sequence in sequences])
                logits = torch.stack(
                    [
                        row[len(sequence) - 1 :][: len(target_ids)]
                        for row, sequence in zip(self._model(**inputs).logits, sequences, strict=True)
                    ]
                )
            rows = logits.float().log_softmax(-1).gather(-1, targets[..., None])[..., 0].tolist()
        tokens = [self._tokenizer.decode([token_id]).strip() for token_id in target_ids]
        return [list(map(TokenLikelihood, tokens, row, strict=True)) for row in rows]

    def _pad_sequences(self, sequences: Sequence[list[int]]) -> dict[str, Any]:
        """Return the model's inputs for `sequences` of token ids, padded on the right."""
        length, device = max(map(len, sequences)), self._model.device
        padded = [sequence + [0] * (length - len(sequence)) for sequence in sequences]
        mask = [[index < len(sequence) for index in range(length)] for sequence in sequences]
        return {
            "input_ids": torch.tensor(padded, device=device),
            "attention_mask": torch.tensor(mask, dtype=torch.long, device=device),
        }

    def _tokenize_text(self, text: str) -> Any:
        return self._tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)

    def _sanitize_value(self, value: str, max_tokens: int) -> str:
        """Return the first `max_tokens` tokens of `value`, without any that could end a turn or begin one."""
        value = value[: _MAX_CHARACTERS_PER_TOKEN * max_tokens].encode(errors="replace").decode()
        while True:
            tokens = self._tokenize_text(value)
            offsets, characters = tokens["offset_mapping"][:max_tokens], list(value)
            for token_id, (start, stop) in zip(tokens["input_ids"], offsets, strict=False):
                if token_id in self._control_ids:
                    characters[start:stop] = " " * (stop - start)
            sanitized = "".join(characters[: offsets[-1][1] if offsets else 0])
            if sanitized == value:
                return value
            value = sanitized

    def _tokenize_prompt(self, prompt: Prompt) -> list[int]:
        """Return the token ids of `prompt`. Its longest values are truncated, and never its instructions."""
        budget = self._max_prompt_tokens - len(self._apply_template(prompt.template))
        values = list(prompt.values)
        for rank, index in enumerate(sorted(range(len(values)), key=lambda index: len(values[index]))):
            values[index] = self._sanitize_value(values[index], max(budget // (len(values) - rank), 0))
            budget -= len(self._tokenize_text(values[index])["input_ids"])
        return self._apply_template(prompt.template.format(*values))

    def _apply_template(self, text: str) -> list[int]:
        """Return the token ids of `text`, as a user's turn if the model was trained on conversations."""
        tokens = (
            self._tokenizer.apply_chat_template(
                [{"role": "user", "content": text}], add_generation_prompt=True
            )
            if self._tokenizer.chat_template
            else self._tokenizer(text, verbose=False)
        )
        token_ids: list[int] = tokens["input_ids"]
        return token_ids


LANGUAGE_MODELS = ModelLoader(LanguageModel, "--language-model")
