"""Models with random weights and the test records' words as their vocabulary. Each gets a directory."""

import re

from tests.dense.records import RECORDS

SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
_WORDS = sorted(set(re.findall(r"\w+|[^\w\s]", f"{RECORDS} please write question passage .;".lower())))
VOCABULARY = {token: index for index, token in enumerate((*SPECIAL_TOKENS, *_WORDS))}
_CHAT_TEMPLATE = "{% for message in messages %}[CLS] {{ message.content }} [SEP] {% endfor %}[CLS]"
_SIZES = {"vocab_size": len(VOCABULARY), "hidden_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}


def _save_model(directory, model, **tokenizer_options):
    import transformers

    model.save_pretrained(directory)
    options = {"model_max_length": 256, "eos_token": "[SEP]"} | tokenizer_options
    transformers.BertTokenizer(VOCABULARY, **options).save_pretrained(directory)
    return str(directory)


def create_masked_model(directory, seed=0):
    import torch
    import transformers

    torch.manual_seed(seed)
    config = transformers.BertConfig(**_SIZES, intermediate_size=64, initializer_range=0.2)
    model = transformers.BertForMaskedLM(config)
    # Without a negative bias, nearly every term would have a weight.
    model.cls.predictions.bias.data.fill_(-3)
    return _save_model(directory, model)


def create_sparse_model(directory, seed=0):
    import sentence_transformers

    sentence_transformers.SparseEncoder(create_masked_model(directory, seed)).save(
        str(directory), create_model_card=False
    )
    return str(directory)


def create_token_model(directory):
    import sentence_transformers

    model = sentence_transformers.MultiVectorEncoder(create_masked_model(directory))
    model.save(str(directory), create_model_card=False)
    return str(directory)


def create_encoder_decoder(directory):
    import torch
    import transformers

    torch.manual_seed(0)
    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
    config = transformers.T5Config(
        vocab_size=len(VOCABULARY), **sizes, decoder_start_token_id=0, eos_token_id=3
    )
    model = transformers.T5ForConditionalGeneration(config)
    model.generation_config.suppress_tokens = list(range(len(SPECIAL_TOKENS)))
    return _save_model(directory, model)


def create_chat_model(directory):
    import torch
    import transformers

    torch.manual_seed(0)
    config = transformers.LlamaConfig(**_SIZES, intermediate_size=16, initializer_range=0.2, eos_token_id=3)
    return _save_model(directory, transformers.LlamaForCausalLM(config), chat_template=_CHAT_TEMPLATE)
