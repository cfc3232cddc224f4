"""transformers as the oracle, and models as it saves them."""

import subprocess

import numpy as np
import pytest
from support import BUILD, RATE, SENTENCE, decode, hiss, shared, speak, transcribe, words

pytestmark = pytest.mark.heavy


def load(folder):
    import transformers

    model = transformers.WhisperForConditionalGeneration.from_pretrained(folder).float()
    features = transformers.WhisperFeatureExtractor(feature_size=model.config.num_mel_bins)
    return model, features


def oracle(folder, sound):
    import torch

    model, extractor = load(folder)
    features = extractor(sound, sampling_rate=RATE, return_tensors="pt").input_features
    with torch.no_grad():
        encoded = model.model.encoder(features).last_hidden_state
        tokens = model.generate(features, language="en", task="transcribe", max_new_tokens=190)
    text_tokens = [token for token in tokens[0].tolist() if token < model.config.eos_token_id]
    return features[0].T.numpy(), encoded[0].numpy(), text_tokens


def ours(folder, sound, precision, tmp_path, split):
    sound.astype(np.float32).tofile(tmp_path / "pcm")
    command = [
        BUILD / "tests/c/whisper_dump",
        folder,
        tmp_path / "pcm",
        precision,
        tmp_path / "out",
    ]
    tokens = [int(token) for token in subprocess.check_output(command).split()]
    return *np.split(np.fromfile(tmp_path / "out", np.float32), [split]), tokens


def relative_error(found, wanted):
    return np.linalg.norm(found - wanted.ravel()) / np.linalg.norm(wanted)


SOUNDS = {
    "spoken": lambda: speak(SENTENCE),
    "a full window": lambda: np.pad(speak(SENTENCE), (0, 30 * RATE))[: 30 * RATE] + hiss(30, 0.003),
    "contest": lambda: decode(shared("til/asr/sample_1.wav"))[: 30 * RATE],
}


@pytest.mark.parametrize(
    "model, name", [*(("tiny_folder", name) for name in SOUNDS), ("small_folder", "contest")]
)
def test_features_encoder_and_tokens_agree(request, tmp_path, model, name):
    folder, sound = request.getfixturevalue(model), SOUNDS[name]().astype(np.float32)
    features, encoded, tokens = oracle(folder, sound)
    found = ours(folder, sound, "f32", tmp_path, features.size)
    assert np.abs(found[0] - features.ravel()).max() < 1e-3
    assert relative_error(found[1], encoded) < 1e-4
    assert found[2] == tokens and len(tokens) > 8
    assert relative_error(ours(folder, sound, "int8", tmp_path, features.size)[1], encoded) < 0.1


def test_128_bands_and_unequal_stacks_agree(tmp_path, tiny_folder):
    """The shape of large-v3-turbo, on random weights."""
    import torch
    import transformers

    torch.manual_seed(0)
    tiny = load(tiny_folder)[0]
    tiny.config.update({"num_mel_bins": 128, "encoder_layers": 2, "decoder_layers": 1})
    model = transformers.WhisperForConditionalGeneration(tiny.config)
    model.generation_config = tiny.generation_config
    model.save_pretrained(tmp_path)
    (tmp_path / "tokenizer.json").symlink_to(tiny_folder / "tokenizer.json")
    sound = speak(SENTENCE)
    features, encoded, _ = oracle(tmp_path, sound)
    found = ours(tmp_path, sound, "f32", tmp_path, features.size)
    assert np.abs(found[0] - features.ravel()).max() < 1e-3
    assert relative_error(found[1], encoded) < 1e-4


@pytest.mark.parametrize("kind, shard", [("float16", "5GB"), ("bfloat16", "30MB")])
def test_a_model_that_transformers_saved_loads(tmp_path, tiny_folder, clip, kind, shard):
    import torch
    import transformers

    load(tiny_folder)[0].to(getattr(torch, kind)).save_pretrained(tmp_path, max_shard_size=shard)
    transformers.AutoTokenizer.from_pretrained(tiny_folder).save_pretrained(tmp_path)
    assert (tmp_path / "model.safetensors.index.json").exists() == (shard == "30MB")
    assert words(transcribe(clip, "--model", tmp_path)[0]["text"]) == words(SENTENCE)
